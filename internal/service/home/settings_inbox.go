package home

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// CheckInbox refuses inbox settings that are half made, or that would put
// a sign-in on a network unprotected.
func (s Settings) CheckInbox() error {
	host, _, _ := net.SplitHostPort(s.InboxListen)
	exposed := s.InboxListen != "" && !loopback(host)
	if s.OIDCIssuer == "" {
		if s.OIDCClientID != "" || s.OIDCClientSecret != "" || s.OIDCClaim != "" {
			return errors.New("PARAPH_OIDC_CLIENT_ID, PARAPH_OIDC_CLIENT_SECRET and PARAPH_OIDC_CLAIM need PARAPH_OIDC_ISSUER; set it, or unset them")
		}
		return nil
	}
	switch {
	case s.OIDCClientID == "":
		return errors.New("PARAPH_OIDC_ISSUER needs PARAPH_OIDC_CLIENT_ID, the ID that your identity provider gave the inbox")
	case !private(s.OIDCIssuer):
		return errors.New("PARAPH_OIDC_ISSUER must be an https:// URL, unless it is on this machine")
	case s.InboxURL == "" && exposed:
		return errors.New("PARAPH_INBOX_LISTEN needs PARAPH_INBOX_URL, the address that people open")
	case s.InboxURL != "" && s.InboxListen == "":
		return errors.New("sign-in at PARAPH_INBOX_URL needs PARAPH_INBOX_LISTEN, the host:port that it leads to, such as :8080")
	case s.InboxURL != "" && !private(s.InboxURL):
		return errors.New("with sign-in, PARAPH_INBOX_URL must be an https:// URL, unless it is on this machine; put a TLS proxy in front")
	}
	return nil
}

// InboxForward is the loopback URL that leads to InboxListen, as a container's published port does, or nil.
func (s Settings) InboxForward() *url.URL {
	if u, err := url.Parse(s.InboxURL); err == nil && s.InboxListen != "" && loopback(u.Hostname()) {
		return u
	}
	return nil
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// private reports whether no network can read what is sent to a URL.
func private(rawURL string) bool {
	u, err := url.Parse(rawURL)
	return err == nil && (u.Scheme == "https" || loopback(u.Hostname()))
}

var plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*|/\.[\w~-][\w.~-]*)*/*$`)

// base reads a URL that paths are added to, and that people see.
func (e *env) base(name string) string {
	before := len(e.errs)
	value := e.url(name)
	if u, err := url.Parse(value); err == nil && len(e.errs) == before {
		// A provider chooses its issuer's path, so only the inbox's own is held to plain characters.
		switch {
		case u.User != nil || strings.ContainsAny(value, "?#"):
			e.errs = append(e.errs, fmt.Errorf("%s must have no user, query or fragment", name))
		case name == "PARAPH_INBOX_URL" && !plainPath.MatchString(u.EscapedPath()):
			e.errs = append(e.errs, fmt.Errorf("the path of %s must be made of letters, digits and ._~-", name))
		}
	}
	return value
}

func (e *env) address(name string) string {
	value := e.text(name)
	_, port, err := net.SplitHostPort(value)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if value != "" && err != nil {
		e.errs = append(e.errs, fmt.Errorf("%s must be host:port, such as 127.0.0.1:8080 or :8080", name))
	}
	return value
}

func (e *env) count(name string) int {
	value := e.text(name)
	n, err := strconv.Atoi(value)
	if value != "" && (err != nil || n < 1 || n > 1_000_000) {
		e.errs = append(e.errs, fmt.Errorf("%s must be a whole number from 1 to 1000000", name))
	}
	return n
}
