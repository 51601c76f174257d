package inbox

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/edge/guard"
)

const (
	linkFile   = "inbox.json"
	linkFormat = "paraph-inbox/1"
	tokenParam = "token"
	freePort   = "127.0.0.1:0"
	// portWait allows for a host that is dying, and loses its locks before its sockets.
	portWait = 250 * time.Millisecond
)

// link is the terminal's link. The home keeps it, so that it outlives the host that printed it.
type link struct {
	Format  string `json:"format"`
	Address string `json:"address"`
	// Folder starts every path. A browser sends a cookie to every port of a host, but only
	// under the cookie's path, so this keeps the session from the other servers on loopback.
	Folder string `json:"folder"`
	Token  string `json:"token"`
}

var randomWord = regexp.MustCompile(`^[a-z2-7]{10,}$`)

// readLink takes a file that it cannot use for none: all that is lost is an old link.
func readLink(path string) (l link, ok bool) {
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &l) != nil {
		return link{}, false
	}
	return l, l.Format == linkFormat && randomWord.MatchString(l.Folder) && randomWord.MatchString(l.Token)
}

func (s *Server) listenByLink(address string) (l net.Listener, err error) {
	path := filepath.Join(s.options.Home.Home, linkFile)
	entrance, err := guard.For(s.options.Home.Home)
	if err != nil {
		return nil, err
	}
	last, known := readLink(path)
	if known && address == "" && onLoopback(last.Address) {
		l, _ = listen(last.Address)
	}
	if l == nil {
		if l, err = listen(cmp.Or(address, freePort)); err != nil {
			return nil, err
		}
	}
	// Whatever took the old port may have been sent the old token, so a new port gets a new one.
	if now := l.Addr().String(); !known || now != last.Address {
		last = link{linkFormat, now, strings.ToLower(rand.Text()[:10]), strings.ToLower(rand.Text())}
		data, _ := json.Marshal(last)
		if err := os.WriteFile(path, append(data, '\n'), 0o600); err != nil {
			_ = l.Close()
			return nil, err
		}
	}
	near, forward := nearest(l.Addr()), s.options.Home.InboxForward()
	if forward == nil && !onLoopback(near) {
		return l, nil // only the API is served there
	}
	s.base, s.token = &url.URL{Scheme: "http", Host: near, Path: "/" + last.Folder}, last.Token
	if forward != nil {
		s.base = &url.URL{Scheme: forward.Scheme, Host: forward.Host, Path: forward.Path + s.base.Path}
	}
	// Another user may have held the port between two hosts, and been sent the token.
	// In a container, though, the kernel's tables do not list the browser.
	if forward == nil || onLoopback(last.Address) {
		s.entrance = &entrance
	}
	return l, nil
}

func onLoopback(address string) bool {
	at, err := netip.ParseAddrPort(address)
	return err == nil && at.Addr().IsLoopback()
}

func listen(address string) (net.Listener, error) {
	for deadline := time.Now().Add(portWait); ; time.Sleep(portWait / 10) {
		l, err := net.Listen("tcp", address)
		if err == nil {
			return l, nil
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("%w; choose another address with PARAPH_INBOX_LISTEN", err)
		}
	}
}

// redeem trades the link's token for a cookie, and takes it out of the address bar.
func (s *Server) redeem(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	if subtle.ConstantTimeCompare([]byte(query.Get(tokenParam)), []byte(s.token)) != 1 {
		return errNoLink
	}
	// An earlier session keeps the name that it gave.
	earlier, _ := s.session(r)
	if err := s.setSession(w, earlier); err != nil {
		return err
	}
	query.Del(tokenParam)
	s.redirect(w, r, (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String())
	return nil
}
