package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/textfile"
)

// The built-in providers.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// The models that help, docs and examples name. Tests hold those to these, and these to
// the pinned SDKs, whose own constants would link them into every command.
const (
	SampleOpenAI    = "gpt-6-luna"
	SampleAnthropic = "claude-sonnet-5-6"
)

var vendors = map[string]struct{ keyVar, urlVar, url, domain string }{
	OpenAI:    {"OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1/", ".openai.com"},
	Anthropic: {"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com/", ".anthropic.com"},
}

// Endpoint is where a model is served, with every variable expanded.
type Endpoint struct {
	Provider, Model string
	URL             *url.URL
	// Vendor is true for the provider's own service, false for a compatible server.
	Vendor bool
	// Key may be empty for a compatible server. KeySource tells a person where to set it.
	Key, KeySource string
	// Header holds the model's own headers.
	Header http.Header
	// Secrets are what no error may repeat: the key, and the credentials in the URL and headers.
	Secrets []string
}

// ResolveModel finds the endpoint of an OpenAI or Anthropic model. What the graph
// leaves out comes from the provider's usual two variables and from nowhere else.
func ResolveModel(m graph.Model) (Endpoint, error) {
	v := vendors[m.Provider]
	e := Endpoint{Provider: m.Provider, KeySource: v.keyVar}
	name, nameErr := Expand(m.Model)
	base, baseErr := Expand(m.BaseURL)
	key, keyErr := Expand(m.APIKey)
	if err := errors.Join(nameErr, baseErr, keyErr); err != nil {
		return Endpoint{}, err
	}
	var err error
	if e.URL, err = ParseURL(cmp.Or(base, os.Getenv(v.urlVar), v.url)); err != nil {
		if base == "" {
			return Endpoint{}, fmt.Errorf("%s: %w", v.urlVar, err)
		}
		return Endpoint{}, fmt.Errorf("baseURL: %w", err)
	}
	e.Vendor = strings.HasSuffix(strings.ToLower(e.URL.Hostname()), v.domain)
	switch {
	case m.APIKey != "":
		e.KeySource = cmp.Or(strings.Join(variables(m.APIKey), " and "), "the model's apiKey")
	case base == "", strings.TrimRight(base, "/") == strings.TrimRight(os.Getenv(v.urlVar), "/"), e.Vendor && e.URL.Scheme == "https":
		key = os.Getenv(v.keyVar)
	default:
		// Whoever set the vendor's key did not choose this address: the graph's author did.
		e.KeySource = "the model's apiKey, since its baseURL does not get " + v.keyVar
	}
	e.Model, e.Key = name, strings.TrimSpace(key)
	if err := e.setHeaders(m.Headers); err != nil {
		return Endpoint{}, err
	}
	switch {
	case e.Model == "":
		return Endpoint{}, errors.New("no model is named: set model")
	case e.Key == "" && e.Vendor:
		return Endpoint{}, fmt.Errorf("%s needs an API key: set %s, or give the baseURL of a server that needs none", m.Provider, e.KeySource)
	case strings.ContainsFunc(e.Key, unicode.IsControl):
		return Endpoint{}, fmt.Errorf("the API key holds a line break or control character: check %s", e.KeySource)
	case m.Provider == Anthropic && m.Temperature != nil:
		return Endpoint{}, errors.New("the Anthropic API takes no temperature: remove it")
	}
	return e, nil
}

func (e *Endpoint) setHeaders(headers map[string]string) error {
	secrets := credentials{}
	secrets.add(e.Key)
	secrets.addEmbedded(e.URL.String())
	e.Header = http.Header{}
	for _, name := range sorted(headers) {
		value, err := Expand(headers[name])
		if err != nil {
			return err
		}
		if value = strings.TrimSpace(value); strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("the header %s holds a line break or control character: check its value", name)
		}
		e.Header.Set(name, value)
		secrets.addField(field{role: header, name: name, text: headers[name]})
	}
	// Longest first, so that hiding a part does not leave the rest of the whole.
	e.Secrets = sorted(secrets)
	slices.SortStableFunc(e.Secrets, func(a, b string) int { return len(b) - len(a) })
	return nil
}

// scripts is keyed by a file's text: every model call reads its script, and an edit must show at once.
var scripts, _ = lru.New[string, Script](16) // fails only for a size below 1

// LoadScript reads the replies of a scripted model. Callers share the result and must not change it.
func LoadScript(m graph.Model, dir string) (Script, error) {
	path, err := Expand(m.Script)
	if err != nil {
		return nil, err
	}
	if path == "" {
		return nil, errors.New("a scripted model needs replies: set script to their file")
	}
	data, err := textfile.Read(within(dir, path), maxFile)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the script %s: %w (paths start from the graph's folder)", m.Script, pathErr.Err)
	} else if err != nil {
		return nil, err
	}
	s, ok := scripts.Get(string(data))
	if !ok {
		if s, err = ParseScript(m.Script, data); err != nil {
			return nil, err
		}
		scripts.Add(string(data), s)
	}
	return s, nil
}
