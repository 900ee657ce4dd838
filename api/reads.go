package api

import (
	"bytes"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/decom-project/decom/api/client"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/report"
)

// reads answers a plain GET of a deletion or of its report, and passes every other request on.
type reads struct {
	service service
	calls   *observer
	encoded *resourceJSON
	next    http.Handler
}

// A view makes the body of an answer about d, and sets its headers.
type view func(header http.Header, r *http.Request, d *pb.Deletion) ([]byte, error)

func (h reads) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, isDeletion := strings.CutPrefix(r.URL.Path, deletionPrefix)
	id, isReport := strings.CutSuffix(id, ":report")
	// Only the last part can have a verb: a Google project's id may have a colon too.
	hasVerb := strings.Contains(path.Base(id), ":")
	switch isRead := isDeletion && r.Method == http.MethodGet; {
	case isRead && isReport:
		h.answer(w, r, "Report", id, h.report)
	case isRead && id != "" && !hasVerb && r.URL.RawQuery == "":
		h.answer(w, r, "Get", id, h.status)
	default:
		h.next.ServeHTTP(w, r)
	}
}

func (h reads) answer(w http.ResponseWriter, r *http.Request, call, id string, show view) {
	var body []byte
	got, err := h.service.Get(r.Context(), &pb.GetRequest{Id: id})
	if err == nil {
		body, err = show(w.Header(), r, got.GetDeletion())
	}
	if failure := h.calls.record(r.Context(), call, r.RemoteAddr, id, err); failure != nil {
		writeError(w, r, failure)
		return
	}
	_, _ = w.Write(body) // it fails only if the caller has gone
}

// status is what the route of Get would give, without encoding all of a large deletion's resources at each poll.
func (h reads) status(header http.Header, _ *http.Request, d *pb.Deletion) ([]byte, error) {
	header.Set("Content-Type", "application/json")
	return h.encoded.deletion(d)
}

func (h reads) report(header http.Header, r *http.Request, d *pb.Deletion) ([]byte, error) {
	contentType, draw := "text/html", report.HTML
	switch r.URL.Query().Get("format") {
	case "", "html":
	case "markdown":
		contentType, draw = "text/markdown", report.Markdown
	default:
		return nil, pb.Mark(pb.ErrInvalid, errors.New("the format must be html or markdown"))
	}
	server := client.Address{URL: "http://" + r.Host}
	if h.service.HTTPS {
		server.URL = "https://" + r.Host
	}
	header.Set("Content-Type", contentType+"; charset=utf-8")
	header.Set("Content-Security-Policy", report.Policy()+"; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	var body bytes.Buffer
	err := draw(&body, server.Addressed(d), time.Now())
	return body.Bytes(), err
}
