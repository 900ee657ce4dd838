package api

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/decom-project/decom/api/client"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/report"
)

// reports answers GET /v1/deletions/ID:report from the same Get as any other
// caller's, and passes every other request on.
type reports struct {
	service service
	calls   *observer
	next    http.Handler
}

func (h reports) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, isDeletion := strings.CutPrefix(r.URL.Path, deletionPrefix)
	id, isReport := strings.CutSuffix(path, ":report")
	if r.Method != http.MethodGet || !isDeletion || !isReport {
		h.next.ServeHTTP(w, r)
		return
	}
	var body bytes.Buffer
	contentType, err := h.draw(&body, r, id)
	if failure := h.calls.record(r.Context(), "Report", r.RemoteAddr, id, err); failure != nil {
		writeError(w, r, failure)
		return
	}
	w.Header().Set("Content-Type", contentType+"; charset=utf-8")
	w.Header().Set("Content-Security-Policy", report.Policy()+"; frame-ancestors 'none'")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = body.WriteTo(w) // it fails only if the caller has gone
}

func (h reports) draw(body *bytes.Buffer, r *http.Request, id string) (contentType string, err error) {
	got, err := h.service.Get(r.Context(), &pb.GetRequest{Id: id})
	if err != nil {
		return "", err
	}
	server := client.Address{URL: "http://" + r.Host}
	if h.service.HTTPS {
		server.URL = "https://" + r.Host
	}
	switch d := server.Addressed(got.GetDeletion()); r.URL.Query().Get("format") {
	case "", "html":
		return "text/html", report.HTML(body, d, time.Now())
	case "markdown":
		return "text/markdown", report.Markdown(body, d, time.Now())
	default:
		return "", pb.Mark(pb.ErrInvalid, errors.New("the format must be html or markdown"))
	}
}
