package inbox

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/paraph-go/paraph/internal/service/home"
)

type farConn struct{ net.Conn }

func (farConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 40000} }

func TestAnotherMachineGetsTheAPIAndNoPage(t *testing.T) {
	h := must(home.Create(t.Context(), home.Options{Settings: home.Settings{Home: t.TempDir()}}))
	defer func() { _ = h.Close() }()
	api := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	s := must(Start(Options{Home: h, Listen: ":0", API: api}))
	defer s.Close()
	for link, want := range map[string]int{
		s.Entry(): http.StatusForbidden, s.URL() + "/static/inbox.css": http.StatusForbidden,
		"http://any.example/v1/runs": http.StatusTeapot, "http://any.example/mcp/ops": http.StatusTeapot,
	} {
		w := httptest.NewRecorder()
		s.http.Handler.ServeHTTP(w, httptest.NewRequestWithContext(keepConn(t.Context(), farConn{}), http.MethodGet, link, nil))
		if w.Code != want {
			t.Errorf("%s gave %d, want %d", link, w.Code, want)
		}
	}
}
