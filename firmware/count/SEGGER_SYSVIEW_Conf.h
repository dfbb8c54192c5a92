// Everything else keeps SEGGER's defaults, which drop when full and read DWT_CYCCNT.
#define SEGGER_SYSVIEW_RTT_BUFFER_SIZE 4096
// A fixed channel saves looking it up for each event.
#define SEGGER_SYSVIEW_RTT_CHANNEL 1
