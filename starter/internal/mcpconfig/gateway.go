package mcpconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/redact"
)

// Gateway is what a configuration becomes. Nothing in it holds a credential.
type Gateway struct {
	// YAML is the graph.
	YAML string
	// Key is what the configuration lists servers under, and Replaces those of them that the graph has.
	Key      string
	Replaces []string
	// Variables are the credentials that were left out.
	Variables []Variable
	// Passed is the part of the gateway's environment that the agent's program fills in, as it did for the servers.
	Passed map[string]string
	// Notes say what could not be carried over.
	Notes []string

	project string
	judge   catalog.Judge
	// values holds, by name, what each variable stands for.
	values map[string]string
}

// Variable is a ${NAME} of the graph, and where its value is in the configuration.
type Variable struct {
	Name string `json:"name"`
	From string `json:"from"`
}

const head = `# yaml-language-server: $schema=graph.schema.json
# Every call asks a person first. To free a tool, add this to its server: tools: {TOOL: {approval: never}}
name: %s
mcp:
`

var notInServerName = regexp.MustCompile(`_*[^A-Za-z0-9_-]+_*|__+`)

// Convert reads a configuration, and writes a graph of this name.
func Convert(path, name string) (*Gateway, error) {
	c, err := read(path)
	if err != nil {
		return nil, err
	}
	g := &Gateway{Key: c.key, Passed: map[string]string{}, project: c.project, values: map[string]string{}, YAML: fmt.Sprintf(head, jsonv.Encode(name))}
	if g.judge.Scanner, err = redact.NewScanner(redact.Options{Personal: []string{}}); err != nil {
		return nil, err
	}
	var names []string
	for _, given := range slices.Sorted(maps.Keys(c.servers)) {
		var s server
		if err := json.Unmarshal(c.servers[given], &s); err != nil {
			return nil, fmt.Errorf("%s: server %s must be an object, whose command or url is text, whose args are a list, and whose env and headers are objects", path, given)
		}
		if why := s.unfit(); why != "" {
			g.Notes = append(g.Notes, given+" is left out: "+why)
			continue
		}
		name := notInServerName.ReplaceAllString(given, "-")
		name = free(cmp.Or(strings.Trim(name[:min(len(name), 60)], "-_"), "server"), func(name string) bool { return slices.Contains(names, name) })
		names, g.Replaces = append(names, name), append(g.Replaces, given)
		g.YAML += fmt.Sprintf("  %s:\n%s", jsonv.Encode(name), g.binding(given, s))
	}
	if len(names) == 0 {
		return nil, errors.New(path + " has no server that a gateway can serve: " + strings.Join(g.Notes, "; "))
	}
	g.YAML += "start: outside\nnodes:\n  outside: {serve: {tools: " + list(names) + "}}\n"
	if _, err := graph.Parse(name+".yaml", []byte(g.YAML)); err != nil {
		return nil, fmt.Errorf("%s makes a graph that is not valid, so none was written: %w", path, err)
	}
	return g, nil
}

func (s server) url() string { return cmp.Or(s.URL, s.ServerURL, s.HTTPURL) }

func (s server) unfit() string {
	switch {
	case s.Disabled:
		return "it is disabled"
	case strings.TrimSpace(s.Command) == "" && s.url() == "":
		return "it has neither a command nor a url"
	case s.Command == "" && (s.Type == "sse" || s.Type == "ws"):
		return "its type is " + s.Type + ", and a gateway reaches servers by stdio or streamable HTTP"
	case strings.TrimSuffix(filepath.Base(s.Command), ".exe") == "starter" && len(s.Args) > 0 && jsonv.Text(s.Args[0]) == "mcp":
		return "it is a gateway already"
	}
	return ""
}

// free numbers a name that is taken.
func free(name string, taken func(string) bool) string {
	for n, base := 2, name; taken(name); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}

func list(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = string(jsonv.Encode(word))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (g *Gateway) binding(name string, s server) string {
	if s.Command == "" {
		url := g.translate(name, strings.TrimSpace(s.url()))
		start, _ := g.judge.Argument("", url)
		return "    url: " + string(jsonv.Encode(g.without(url, start, name+"_URL", name, "url"))) + "\n" + g.settings(name, "headers", s.Headers)
	}
	if s.EnvFile != "" {
		g.Notes = append(g.Notes, name+" has an envFile, which a graph does not read: list its variables under the server's env")
	}
	if s.Cwd != "" {
		g.Notes = append(g.Notes, name+" has a cwd, but will start in the graph's folder: check its paths")
	}
	words, first := []string{g.translate(name, s.Command)}, 1
	// Cursor takes a whole command line.
	if _, err := os.Stat(words[0]); err != nil && len(s.Args) == 0 && !filepath.IsAbs(words[0]) && strings.Contains(words[0], " ") {
		if line := words[0]; strings.ContainsAny(line, `"'`) {
			words = []string{"sh", "-c", line}
		} else {
			words = strings.Fields(line)
		}
		first = len(words)
	}
	for _, arg := range s.Args {
		words = append(words, g.translate(name, jsonv.Text(arg)))
	}
	command := slices.Clone(words)
	for i, word := range words {
		start, label := g.judge.Argument(words[max(i-1, 0)], word)
		place := "command"
		if i >= first {
			place = fmt.Sprintf("args[%d]", i-first)
		}
		if command[i] = g.without(word, start, name+"_"+cmp.Or(label, "ARG"), name, place); command[i] == word {
			command[i] = g.anchor(word, g.translate(name, s.Cwd), i == 0)
		}
	}
	return "    command: " + list(command) + "\n" + g.settings(name, "env", s.Env)
}

// anchor makes a relative path absolute, since a graph's servers start in the graph's folder.
func (g *Gateway) anchor(word, cwd string, program bool) string {
	if !filepath.IsAbs(cwd) {
		cwd = filepath.Join(g.project, cwd)
	}
	path := filepath.Join(cwd, word)
	info, err := os.Stat(path)
	// A bare word may be a subcommand that has a folder's name.
	exists := err == nil && (strings.Contains(word, "/") || !program && !info.IsDir() && filepath.Ext(word) != "")
	if !filepath.IsAbs(word) && (exists || word == "." || word == ".." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../")) {
		return path
	}
	return word
}

func (g *Gateway) settings(server, key string, values map[string]json.RawMessage) (yaml string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if jsonv.Type(values[name]) == "null" {
			continue
		}
		value, variable := g.translate(server, jsonv.Text(values[name])), name
		if key == "headers" {
			variable = server + "_" + name
		}
		value = g.without(value, g.judge.Setting(name, value), variable, server, key+"."+name)
		yaml += fmt.Sprintf("      %s: %s\n", jsonv.Encode(name), jsonv.Encode(value))
	}
	if yaml == "" {
		return ""
	}
	return "    " + key + ":\n" + yaml
}
