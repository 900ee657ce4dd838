package awsapi

import (
	"bytes"
	"io"
	"net/http"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// Approach describes a call for the world's turbulence.
func Approach(in *http.Request) cloud.Approach {
	body, _ := io.ReadAll(in.Body) // It is in memory by now.
	copied := in.Clone(in.Context())
	in.Body, copied.Body = io.NopCloser(bytes.NewReader(body)), io.NopCloser(bytes.NewReader(body))
	call, wire, _, _ := decode(copied) // The server reports what is wrong with it.
	return cloud.Approach{
		API: cloud.AWSAPI, Name: call.Service + ":" + call.Action, Mutating: call.Mutating,
		Refuse: func(w http.ResponseWriter, mishap cloud.Mishap) bool {
			switch mishap {
			case cloud.Throttled:
				wire.reply(w, call.Action, "", wire.throttled)
			case cloud.ServerError:
				wire.reply(w, call.Action, "", cloud.Errorf(http.StatusInternalServerError, "InternalFailure", "An internal error has occurred."))
			default:
				return false
			}
			return true
		},
	}
}
