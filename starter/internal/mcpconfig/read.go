// Package mcpconfig turns the MCP servers of an agent's configuration into a gateway graph. It reads
// the files of Claude Desktop, Claude Code, Cursor and VS Code.
package mcpconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/paraph-go/paraph/internal/ground/textfile"
)

// Claude Code keeps its history in the same file.
const maxFile = 64 << 20

type server struct {
	Type, Command, Cwd, EnvFile string
	URL, ServerURL, HTTPURL     string
	Args                        []json.RawMessage
	Env, Headers                map[string]json.RawMessage
	Disabled                    bool
}

type section struct {
	MCPServers map[string]json.RawMessage
	Servers    map[string]json.RawMessage
}

// config is the servers of one file.
type config struct {
	servers map[string]json.RawMessage
	// key is what the file lists them under, and project the folder that their relative paths start from.
	key, project string
}

var position = regexp.MustCompile(`line \d+, column \d+`)

func read(path string) (c config, err error) {
	data, err := textfile.Read(path, maxFile)
	if err != nil {
		return c, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return c, errors.New(path + " is empty")
	}
	// Editors allow comments and trailing commas. The parser's message may quote a credential.
	if data, err = hujson.Standardize(append(data, '\n')); err != nil {
		return c, fmt.Errorf("%s is not JSON: see %s", path, position.FindString(err.Error()))
	}
	var file struct {
		section
		// MCP is in VS Code's settings.json, and Projects in Claude Code's ~/.claude.json.
		MCP      section
		Projects map[string]section
	}
	_ = json.Unmarshal(data, &file) // a key in another form is another program's
	if c.project, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return c, err
	}
	if base := filepath.Base(c.project); base == ".vscode" || base == ".cursor" {
		c.project = filepath.Dir(c.project)
	}
	c.key, c.servers = "mcpServers", map[string]json.RawMessage{}
	maps.Copy(c.servers, file.MCPServers)
	if here, err := os.Getwd(); err == nil && len(file.Projects[here].MCPServers) > 0 {
		c.project = here
		maps.Copy(c.servers, file.Projects[here].MCPServers)
	}
	if len(c.servers) == 0 {
		c.key = "servers"
		maps.Copy(c.servers, file.MCP.Servers)
		maps.Copy(c.servers, file.Servers)
	}
	if len(c.servers) > 0 {
		return c, nil
	}
	for _, folder := range slices.Sorted(maps.Keys(file.Projects)) {
		if len(file.Projects[folder].MCPServers) > 0 {
			return c, fmt.Errorf("%s has servers only for other folders, such as %s: run this there", path, folder)
		}
	}
	return c, errors.New(path + ` lists no server: it needs an object of them under "mcpServers", or under "servers"`)
}
