package catalog

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// ParseURL parses an expanded http or https URL. Its error does not repeat the URL.
func ParseURL(s string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return nil, errors.New("it is not a URL of the form https://HOST/PATH or http://HOST/PATH")
	}
	return u, nil
}

// WithoutAddress reduces a network error to its cause. The URL, host name and
// address that the standard library adds may all have come from a variable.
func WithoutAddress(err error) error {
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		if e.IsNotFound {
			return errors.New("the host name is not known")
		}
		return errors.New("the host name could not be looked up")
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return errors.New("the server's TLS certificate is for another host")
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return e
	}
	if e, ok := errors.AsType[*net.AddrError](err); ok {
		return errors.New(e.Err)
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return WithoutAddress(e.Err)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return WithoutAddress(e.Err)
	}
	return err
}

const maxWait = 24 * time.Hour

// RetryAfter returns how long an answer asks its caller to wait, up to a day, or 0 if it does not say.
func RetryAfter(h http.Header) time.Duration {
	for _, form := range []struct {
		header string
		unit   time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(h.Get(form.header), 64); err == nil && n >= 0 {
			return time.Duration(min(n*float64(form.unit), float64(maxWait)))
		}
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return min(max(time.Until(at), 0), maxWait)
	}
	return 0
}
