package api

import (
	"compress/gzip"
	"io"

	"connectrpc.com/connect"
)

const gzipName = "gzip"

// newGzip favours speed: half of a large deletion's status would go on the default level.
func newGzip() connect.Compressor {
	writer, _ := gzip.NewWriterLevel(io.Discard, gzip.BestSpeed) // the level is valid
	return writer
}

func newGunzip() connect.Decompressor { return new(gzip.Reader) }
