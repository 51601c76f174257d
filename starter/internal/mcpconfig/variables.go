package mcpconfig

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	reference     = regexp.MustCompile(`\$\{(?:(env|input):)?([^{}:]+)(:-[^{}]*)?\}`)
	notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)
	// own matches what starter itself would read, and what cannot start a name.
	own = regexp.MustCompile(`^(PARAPH_|AILU_|TEMPORAL_|OTEL_|(PATH|HOME|HTTPS?_PROXY)$|\d|$)`)
)

// name chooses the variable for a value, and reports whether it is new.
func (g *Gateway) name(wish, server, value string) (name string, fresh bool) {
	taken := func(name string) bool { return g.values[name] != "" && g.values[name] != value }
	spell := func(text string) string {
		return strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(text), "_"), "_")
	}
	if name = spell(wish); taken(name) {
		name = spell(server + "_" + wish)
	}
	if own.MatchString(name) {
		name = "MCP_" + name
	}
	name = free(name, taken)
	fresh, g.values[name] = g.values[name] == "", value
	return name, fresh
}

// without puts a variable in place of value[start:], unless start is negative. A graph would take {{ for an expression, so that goes too.
func (g *Gateway) without(value string, start int, wish, server, place string) string {
	if start < 0 && !strings.Contains(value, "{{") {
		return value
	}
	start = max(start, 0)
	name, fresh := g.name(wish, server, value[start:])
	if place = server + "." + place; start > 0 {
		place += `, after "` + value[:start] + `"`
	}
	if fresh {
		g.Variables = append(g.Variables, Variable{name, place})
	}
	return value[:start] + "${" + name + "}"
}

// translate turns the variables of editors and agents into a graph's.
func (g *Gateway) translate(server, text string) string {
	home, _ := os.UserHomeDir() // without one, the path is plainly wrong
	fixed := map[string]string{
		"workspaceFolder": g.project, "workspaceRoot": g.project, "CLAUDE_PROJECT_DIR": g.project, "workspaceFolderBasename": filepath.Base(g.project),
		"userHome": home, "pathSeparator": string(filepath.Separator), "/": string(filepath.Separator),
	}
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		m := reference.FindStringSubmatch(ref)
		kind, name, fallback := m[1], m[2], strings.TrimPrefix(m[3], ":-")
		switch {
		case kind == "" && fixed[name] != "":
			return fixed[name]
		case kind == "input":
			name, _ = g.name(name, server, ref)
		case g.judge.Setting(name, fallback) >= 0:
			return g.without(ref, 0, name, server, name+", or its default")
		case g.values[name] != "" && g.values[name] != ref && g.Passed[name] == "": // a credential has taken the name
			name, _ = g.name(name, server, ref)
		}
		if g.values[name] = ref; name != "PATH" && name != "HOME" {
			g.Passed[name] = ref
		}
		return "${" + name + "}"
	})
}
