package inbox

import (
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/testpg"
)

// proxy ends TLS, and gives each request to the next of its servers.
type proxy struct {
	*httptest.Server
	servers atomic.Pointer[[]string]
	turn    atomic.Int64
}

func newProxy(t *testing.T) *proxy {
	p := new(proxy)
	p.to()
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		servers := *p.servers.Load()
		if len(servers) == 0 {
			panic(http.ErrAbortHandler) // as when the network is lost
		}
		(&httputil.ReverseProxy{ErrorLog: p.Config.ErrorLog, Rewrite: func(out *httputil.ProxyRequest) {
			out.SetURL(&url.URL{Scheme: "http", Host: servers[int(p.turn.Add(1))%len(servers)]})
			out.SetXForwarded()
			out.Out.Host = r.Host
		}}).ServeHTTP(w, r)
	}))
	p.Config.ErrorLog = log.New(io.Discard, "", 0)
	p.StartTLS()
	t.Cleanup(p.Close)
	return p
}

func (p *proxy) to(servers ...string) { p.servers.Store(&servers) }

// team is two workers on Postgres and an outside Temporal server, with sign-in by npm's oidc-provider. Both are behind TLS proxies.
type team struct {
	shop
	front     *proxy
	inbox     string
	issuer    string
	workers   []*e2etest.Worker
	listening []string
}

func newTeam(t *testing.T, people []e2etest.Person, graphs map[string]string) *team {
	e2etest.Need(t, "temporal")
	e2etest.Need(t, "node-oidc-provider")
	s, back, secret := &team{shop: newShop(t), front: newProxy(t)}, newProxy(t), rand.Text()
	s.inbox, s.issuer = s.front.URL+"/paraph", back.URL

	script := filepath.Join(e2etest.Root(t), "e2e", "inbox", "testdata", "provider.cjs")
	provider := s.With("CLIENT_SECRET="+secret).Start(t, "node-oidc-provider", script, s.issuer, s.inbox+"/auth/callback")
	provider.Await(t, "listening on")
	back.to(regexp.MustCompile(`listening on (\S+)`).FindStringSubmatch(provider.Stdout())[1])

	address := e2etest.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	s.Start(t, "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--log-level", "error")
	e2etest.Eventually(t, "the Temporal server", func() bool {
		return s.Command(t, "temporal", "operator", "namespace", "describe", "-n", "default", "--address", address).Run() == nil
	})
	for name, value := range map[string]string{
		"TEMPORAL_ADDRESS": address, "PARAPH_LEDGER": testpg.Start(t).URL(t), "PARAPH_INBOX_URL": s.inbox,
		"PARAPH_OIDC_ISSUER": s.issuer, "PARAPH_OIDC_CLIENT_ID": "inbox", "PARAPH_OIDC_CLIENT_SECRET": secret,
		"SSL_CERT_FILE": s.Write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: back.Certificate().Raw}))),
	} {
		s.Setenv(name, value)
	}
	s.Roster(t, append(people, s.sam)...)
	for name, text := range graphs {
		s.Write(t, "graphs/"+name, text)
	}
	for i := range 2 {
		s.listening = append(s.listening, e2etest.FreeAddress(t))
		s.Setenv("PARAPH_INBOX_LISTEN", s.listening[i])
		machine := s.Home
		if i > 0 {
			machine = s.With("PARAPH_HOME="+s.File("home"+strconv.Itoa(i)), "PARAPH_DATA_KEY="+filepath.Join(s.Path, "data.key"), "PARAPH_ATTESTOR_KEY="+filepath.Join(s.Path, "attestor.key"))
		}
		s.workers = append(s.workers, machine.Worker(t, "graphs"))
	}
	s.front.to(s.listening...)
	return s
}

// signIn goes from the inbox's own page, by the provider's, and back.
func (s *team) signIn(b *tab, email string) {
	b.t.Helper()
	b.click("#go-on")
	b.fill("#login", email)
	b.click("#continue")
	b.until("location.href.startsWith(" + strconv.Quote(s.inbox) + `) && document.readyState === "complete"`)
}
