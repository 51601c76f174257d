package binding

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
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
