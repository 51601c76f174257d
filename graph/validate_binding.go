package graph

import (
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/file"
)

var (
	httpMethods       = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
	headerNamePattern = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	// urlStartPattern leaves it to the worker to check what a variable expands to.
	urlStartPattern = regexp.MustCompile(`^(?i:https?://[^/?#]|\$\{)`)
)

// fixed checks a setting that is read before any run has values.
func (v *validator) fixed(at keyPath, text string) {
	if strings.Contains(text, "{{") {
		v.fail(at, "{{ }} has no meaning here; use ${NAME} to read the worker's environment")
	}
}

// A choice is one of several keys that exclude each other.
type choice struct {
	key   string
	given bool
}

// exactlyOne names the keys in the order given.
func (v *validator) exactlyOne(at keyPath, choices []choice) {
	var keys, found []string
	for _, c := range choices {
		keys = append(keys, c.key)
		if c.given {
			found = append(found, c.key)
		}
	}
	switch {
	case len(found) == 0:
		v.lacks(at, "needs one of: "+strings.Join(keys, ", "))
	case len(found) > 1:
		v.fail(at, "has %s; keep only one", strings.Join(found, " and "))
	}
}

func (v *validator) tool(at keyPath, name string, t Tool) {
	if !toolNamePattern.MatchString(name) {
		v.fail(at, "a tool's name has at most 64 letters, digits, _ and -")
	}
	input := v.jsonSchema(at.key("input"), t.Input)
	if input.Type != "" && input.Type != "object" {
		v.fail(at.key("input", "type"), "a tool's arguments are an object; put this value under properties")
	}
	s := argsScope(input)
	text := func(at keyPath, text string) { v.template(at, text, s) }
	v.exactlyOne(at, []choice{{"http", t.HTTP != nil}, {"exec", t.Exec != nil}, {"func", t.Func != ""}})
	if t.HTTP != nil {
		v.request(at.key("http"), *t.HTTP, s)
	}
	if len(t.Exec) > 0 && strings.Contains(t.Exec[0], "{{") {
		v.fail(at.key("exec").index(0), "the program cannot come from {{ }}; only its arguments can")
	}
	v.program(at, "exec", t.Exec, t.Env, text)
	v.policy(at, t.Policy, s)
}

func (v *validator) request(at keyPath, h HTTP, s exprScope) {
	if h.Method != "" {
		v.oneOf(at.key("method"), "method", strings.ToUpper(h.Method), httpMethods)
	}
	if v.given(at, "url", h.URL) {
		fixed, _, templated := strings.Cut(h.URL, "{{")
		if _, afterScheme, ok := strings.Cut(fixed, "://"); ok {
			fixed = afterScheme
		}
		if templated && !strings.ContainsAny(fixed, "/?") {
			v.fail(at.key("url"), "the scheme, host and port cannot come from {{ }}; put a / before the first one")
		} else {
			v.url(at.key("url"), h.URL)
		}
		v.template(at.key("url"), h.URL, s)
	}
	v.headers(at.key("headers"), h.Headers, func(at keyPath, text string) { v.template(at, text, s) })
	if got := v.value(at.key("query"), h.Query, s); !slices.Contains([]string{anyType, "object", "string"}, got) {
		v.fail(at.key("query"), "must be an object of parameters, but is %s", withArticle(got))
	}
	body := v.value(at.key("body"), h.Body, s)
	for name, value := range h.Headers {
		if !strings.EqualFold(name, "Content-Type") || strings.Contains(value, "{") {
			continue
		}
		if _, err := file.Encoding(file.CharsetOf(value, nil)); err != nil {
			v.fail(at.key("headers", name), "%v", err)
		}
		if strings.HasPrefix(strings.ToLower(value), "multipart/") && body != anyType && body != string(Object) {
			v.fail(at.key("body"), "multipart takes an object, whose members are its parts")
		}
	}
}

func (v *validator) url(at keyPath, url string) {
	if !urlStartPattern.MatchString(url) {
		v.fail(at, "must start with http://HOST, https://HOST or ${NAME}")
	}
}

func (v *validator) headers(at keyPath, headers map[string]string, text func(keyPath, string)) {
	seen := map[string]string{}
	for _, name := range sortedNames(headers) {
		if !headerNamePattern.MatchString(name) {
			v.fail(at.key(name), "not a valid header name")
		}
		if first, repeated := seen[strings.ToLower(name)]; repeated {
			v.fail(at.key(name), "is the same header as %s; keep only one", first)
		}
		seen[strings.ToLower(name)] = name
		text(at.key(name), headers[name])
	}
}

// program checks the command line under key, and the env beside it.
func (v *validator) program(at keyPath, key string, argv []string, env map[string]string, text func(keyPath, string)) {
	if argv != nil && (len(argv) == 0 || argv[0] == "") {
		v.fail(at.key(key), "needs a program, as in [./run.sh, --flag]")
	}
	for i, arg := range argv {
		text(at.key(key).index(i), arg)
	}
	if argv == nil && len(env) > 0 {
		v.fail(at.key("env"), "only goes with %s", key)
	}
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			v.fail(at.key("env", name), "not a valid variable name")
		}
		text(at.key("env", name), value)
	}
}

func (v *validator) policy(at keyPath, p Policy, s exprScope) {
	v.approval(at.key("approval"), p.Approval, s.withRun())
	v.template(at.key("subject"), p.Subject, s.withRun())
	v.notNegative(at.key("timeout"), int64(p.Timeout))
	if e := p.Editable; e != nil {
		if e.All && len(e.Args) > 0 {
			v.fail(at.key("editable"), "is both all and a list; keep only one")
		}
		for i, arg := range e.Args {
			if len(s.fields) > 0 {
				v.oneOf(at.key("editable").index(i), "argument", arg, s.fields)
			}
		}
	}
	for i, kind := range p.Reveal {
		v.oneOf(at.key("reveal").index(i), "kind", kind, []string{"personal", "secrets"})
	}
}

func (v *validator) server(at keyPath, name string, s MCP) {
	if !toolNamePattern.MatchString(name) || strings.Contains(name, "__") {
		v.fail(at, "a server's name has at most 64 letters, digits, _ and -, and no __")
	}
	if _, taken := v.def.Tools[name]; taken {
		v.fail(at, "a tool has the same name; rename one of them")
	}
	v.exactlyOne(at, []choice{{"command", s.Command != nil}, {"url", s.URL != ""}})
	v.program(at, "command", s.Command, s.Env, v.fixed)
	if s.URL != "" {
		v.url(at.key("url"), s.URL)
		v.fixed(at.key("url"), s.URL)
	} else if len(s.Headers) > 0 {
		v.fail(at.key("headers"), "only goes with url")
	}
	v.headers(at.key("headers"), s.Headers, v.fixed)
	for tool, p := range s.Tools {
		v.policy(at.key("tools", tool), p, argsScope(schemaOutline{}))
	}
}
