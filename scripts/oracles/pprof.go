// Damages profiles, and holds a decoder's verdict on each against that of Google's package.
//
//	go run . REWRITER PROFILE...
//
// REWRITER copies a profile from its standard input to its standard output, or exits with 1.
package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"math/rand"
	"os"
	"os/exec"

	"oracle/profile"
)

const roundsPerFile = 1000

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// describe gives all that Go reads in a profile, with ids renumbered in file order.
func describe(data []byte) (string, error) {
	p, err := profile.ParseUncompressed(data)
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		return "", err
	}
	for i, entry := range p.Mapping {
		entry.ID = uint64(i + 1)
	}
	for i, entry := range p.Location {
		entry.ID = uint64(i + 1)
	}
	return fmt.Sprintf("%v%q %q", p, p.DropFrames, p.KeepFrames), nil
}

func damage(whole []byte, random *rand.Rand) []byte {
	data, at := bytes.Clone(whole), random.Intn(len(whole))
	switch random.Intn(8) {
	case 0:
		return data[:at]
	case 1:
		data[at] = byte(random.Intn(256))
	default:
		data[at] ^= 1 << random.Intn(8)
	}
	return data
}

func main() {
	random, valid, refused := rand.New(rand.NewSource(6)), 0, 0
	for _, path := range os.Args[2:] {
		whole := must(io.ReadAll(must(gzip.NewReader(must(os.Open(path))))))
		for round := range roundsPerFile {
			data := damage(whole, random)
			rewriter := exec.Command(os.Args[1])
			rewriter.Stdin = bytes.NewReader(data)
			copied, ours := rewriter.Output()
			want, theirs := describe(data)
			switch {
			case theirs != nil && rewriter.ProcessState.ExitCode() == 1:
				refused++
			case theirs == nil && ours == nil && must(describe(copied)) == want:
				valid++
			default:
				log.Fatalf("%s, round %d: Go says %v, and we say %v", path, round, theirs, ours)
			}
		}
	}
	fmt.Printf("Go agrees on damaged profiles: %d read alike, %d refused\n", valid, refused)
}
