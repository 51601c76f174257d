package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// unreadable matches the content codings that readBody cannot unpack.
var unreadable = regexp.MustCompile(`(?i)br|zstd|compress|\*`)

func (c Call) request(ctx context.Context, h graph.HTTP) (*http.Request, error) {
	u, err := c.url(h.URL)
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	header, err := headers(h.Headers, c.text)
	if err != nil {
		return nil, err
	}
	if unreadable.MatchString(header.Get("Accept-Encoding")) {
		header.Set("Accept-Encoding", "gzip")
	}
	method := strings.ToUpper(cmp.Or(h.Method, http.MethodPost))
	bodiless := len(h.Body) == 0 && (method == http.MethodGet || method == http.MethodHead || method == http.MethodDelete)
	if len(h.Query) > 0 || bodiless {
		if err := c.addQuery(u, h); err != nil {
			return nil, fmt.Errorf("query: %w", err)
		}
	}
	var body []byte
	if !bodiless {
		if body, err = c.body(h, header); err != nil {
			return nil, fmt.Errorf("body: %w", err)
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, catalog.WithoutAddress(err)
	}
	req.Header = header
	return req, nil
}

// addQuery adds h's query, or else the spare arguments. The URL's own parameters stand, whichever of two a server reads.
func (c Call) addQuery(u *url.URL, h graph.HTTP) error {
	p := payload{value: c.spare(h)}
	var err error
	if len(h.Query) > 0 {
		if p, err = c.payload(h.Query); err != nil {
			return err
		}
	}
	fields, err := p.fields(true)
	if err != nil {
		return err
	}
	for _, fixed := range parseForm(u.RawQuery) {
		fields = slices.DeleteFunc(fields, func(f field) bool { return overlap(f.name, fixed.name) })
	}
	query, err := encodeForm(fields, asUTF8)
	if u.RawQuery != "" && query != "" {
		query = "&" + query
	}
	u.RawQuery += query
	return err
}

// spare returns the arguments that neither the URL nor a header uses. One that is meant for a header may be a credential.
func (c Call) spare(h graph.HTTP) json.RawMessage {
	var args map[string]json.RawMessage
	_ = json.Unmarshal(c.args(), &args) // an object, by Call's contract
	for _, template := range append(slices.Collect(maps.Values(h.Headers)), h.URL) {
		parts, _ := expr.Split(template) // it has been filled in, so it is sound
		for _, part := range parts {
			if !part.Expr {
				continue
			}
			if e, err := expr.Compile(part.Text); err == nil {
				for _, name := range e.Fields("args") {
					delete(args, name)
				}
			}
		}
	}
	return jsonv.Encode(args)
}
