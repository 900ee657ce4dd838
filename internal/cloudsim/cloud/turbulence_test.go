package cloud

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
)

func TestARequestThatIsCutShortIsNoCall(t *testing.T) {
	for _, turbulence := range []Turbulence{{}, {Throttled: 0.5}} {
		world := &World{}
		world.Weather.Turbulence = turbulence
		api := world.Disturb(
			http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was served") }),
			func(*http.Request) Approach { panic("it was described") })
		cut := io.MultiReader(strings.NewReader("Action=DeleteStack"), iotest.ErrReader(io.ErrUnexpectedEOF))
		assert.PanicsWithValue(t, http.ErrAbortHandler, func() {
			api.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", cut))
		})
	}
}
