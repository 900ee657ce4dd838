package api

import (
	"compress/gzip"
	"io"

	"connectrpc.com/connect"
)

// newGzip favours speed: a large deletion's status is megabytes, and its caller is waiting.
func newGzip() connect.Compressor {
	writer, _ := gzip.NewWriterLevel(io.Discard, gzip.BestSpeed) // the level is valid
	return writer
}

func newGunzip() connect.Decompressor { return new(gzip.Reader) }
