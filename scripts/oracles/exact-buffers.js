// Preloaded when dial9's JavaScript decoder is the oracle. It bounds a string by the ArrayBuffer
// and not by the file, and Node puts small files in a shared, larger one. So on a trace that is cut
// inside a string it reads past the end, and reports a frame that is not there.
Buffer.poolSize = 0;
