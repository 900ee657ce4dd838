package api

import (
	"io"
	"net/http"

	"connectrpc.com/connect"
	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
)

// A large deletion's status is megabytes, and its caller is waiting.
const gzipLevel = gzip.BestSpeed

func newGzip() connect.Compressor {
	writer, _ := gzip.NewWriterLevel(io.Discard, gzipLevel) // the level is valid
	return writer
}

func newGunzip() connect.Decompressor { return new(gzip.Reader) }

// compressedOnce keeps next from compressing a reply that the transcoder would only unpack again.
func compressedOnce(next http.Handler) http.Handler {
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzipLevel), gzhttp.EnableZstd(false)) // the options are valid
	return compress(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.Header.Del("Accept-Encoding")
		next.ServeHTTP(w, r)
	}))
}
