package cloud

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
)

// A Mishap is a way for a call to go wrong that is not the client's doing.
type Mishap string

// The mishaps.
const (
	Throttled   Mishap = "throttled"
	ServerError Mishap = "server error"
	LostReply   Mishap = "lost reply"
	StaleRead   Mishap = "stale read"
	Expired     Mishap = "expired credentials"
)

// The APIs that mishaps are counted by.
const (
	AWSAPI        = "AWS"
	GoogleAPI     = "Google"
	EKSAPI        = "Kubernetes in EKS"
	GKEAPI        = "Kubernetes in GKE"
	ManagementAPI = "management cluster"
)

// Turbulence gives the chance of each mishap, for a call to any API.
type Turbulence struct {
	// A call that is throttled or meets a server error has no effect.
	Throttled, ServerError float64
	// LostReply closes the connection after a change has taken effect.
	LostReply float64
	// StaleRead is for AWS and Google. Kubernetes reads from a quorum unless it is asked not to.
	StaleRead float64
}

// Incident is a mishap in one API.
type Incident struct {
	API    string
	Mishap Mishap
}

// Weather is a world's turbulence, and what has come of it.
type Weather struct {
	Turbulence
	Incidents map[Incident]int
	// sent counts the calls of each name.
	sent map[string]int
}

// Approach is a call that has not yet reached its API.
type Approach struct {
	API, Name string
	Mutating  bool
	// Refuse answers in the API's own words. It may leave Expired to the API by returning false.
	Refuse func(http.ResponseWriter, Mishap) bool
}

// Count notes a mishap.
func (w *World) Count(api string, mishap Mishap) {
	if w.Weather.Incidents == nil {
		w.Weather.Incidents = map[Incident]int{}
	}
	w.Weather.Incidents[Incident{api, mishap}]++
}

// Disturb puts the turbulence in front of an API. It may be called inside or outside Do.
func (w *World) Disturb(api http.Handler, describe func(*http.Request) Approach) http.Handler {
	if w.Weather.Turbulence == (Turbulence{}) {
		return onlyWhole(api.ServeHTTP)
	}
	return onlyWhole(func(out http.ResponseWriter, in *http.Request) {
		call := describe(in)
		var mishap Mishap
		w.Do(func() {
			if mishap = w.draw(call); mishap != "" && mishap != LostReply {
				w.Count(call.API, mishap)
			}
		})
		switch {
		case mishap == LostReply:
			w.loseReply(call, api, out, in)
		case mishap == "" || !call.Refuse(out, mishap):
			api.ServeHTTP(out, in)
		}
	})
}

// onlyWhole drops a request whose client died while sending it. No service would take that for a call.
func onlyWhole(serve http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		body, err := io.ReadAll(in.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		in.Body = io.NopCloser(bytes.NewReader(body))
		serve(out, in)
	})
}

// draw goes by the seed and by how often this call has been made, so that the
// order in which concurrent calls arrive does not change their luck.
func (w *World) draw(call Approach) Mishap {
	if !slices.ContainsFunc(w.Principals, func(p *Principal) bool { return !p.CurrentKey().Expired }) {
		return Expired
	}
	weather, name := &w.Weather, call.API+" "+call.Name
	if weather.sent == nil {
		weather.sent = map[string]int{}
	}
	weather.sent[name]++
	drawn, _ := strconv.ParseUint(w.Hex(fmt.Sprint(name, " ", weather.sent[name]), 8), 16, 32) // Eight hex digits always parse.
	switch luck := float64(drawn) / math.MaxUint32; {
	case luck < weather.Throttled:
		return Throttled
	case luck < weather.Throttled+weather.ServerError:
		return ServerError
	case call.Mutating && luck < weather.Throttled+weather.ServerError+weather.LostReply:
		return LostReply
	}
	return ""
}

func (w *World) loseReply(call Approach, api http.Handler, out http.ResponseWriter, in *http.Request) {
	answer := httptest.NewRecorder()
	if api.ServeHTTP(answer, in); answer.Code < http.StatusBadRequest {
		w.Do(func() { w.Count(call.API, LostReply) })
		panic(http.ErrAbortHandler)
	}
	maps.Copy(out.Header(), answer.Header())
	out.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(out) // The client may be gone.
}
