package main

import (
	"cmp"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/docs"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

var (
	//go:embed template/graph.yaml
	graphTemplate string
	//go:embed template/script.yaml
	scriptTemplate string
)

const schemaFile = "graph.schema.json"

func initCommand(a *app) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "init [FILE|DIR]",
		Short: "Write a working graph to start from",
		Long: `Write a graph that runs at once with no API key, the script of its model, and the
JSON Schema that gives editors completion. The graph is FILE, or graph.yaml in DIR
or in the current folder. No file is ever overwritten.

With --from, write a gateway to the MCP servers that an agent's configuration lists,
by default as gateway.yaml, and print the entry to put in their place.`,
		Args: filled("from"),
		RunE: func(_ *cobra.Command, args []string) error {
			if from != "" {
				return a.initGateway(from, optional(args))
			}
			return a.initGraph(optional(args))
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "make a gateway from this `FILE` of Claude Desktop, Claude Code, Cursor or VS Code")
	return cmd
}

type newFile struct{ path, text string }

var notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// scaffold plans the files for a target, the graph first and the schema last, and names the graph.
func scaffold(target string) ([]newFile, string, error) {
	file, name := filepath.Join(target, "graph.yaml"), filepath.Base(target)
	switch ext := filepath.Ext(target); strings.ToLower(ext) {
	case ".yaml", ".yml":
		file, name = target, strings.TrimSuffix(name, ext)
	case ".json":
		return nil, "", errors.New("init writes YAML, which can hold comments; name a .yaml file or a folder")
	}
	name = notInName.ReplaceAllString(name, "-")
	name = cmp.Or(strings.Trim(name[:min(len(name), 64)], "-_"), "hello")
	dir, script := filepath.Dir(file), name+".script.yaml"
	return []newFile{
		{file, strings.NewReplacer("NAME", name, "SCRIPT", script).Replace(graphTemplate)},
		{filepath.Join(dir, script), scriptTemplate},
		{filepath.Join(dir, schemaFile), docs.GraphSchema},
	}, name, nil
}

func (a *app) initGraph(target string) error {
	files, _, err := scaffold(target)
	if err != nil {
		return exit.Usage(err)
	}
	written, err := create(files)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(struct {
			Graph string   `json:"graph"`
			Files []string `json:"files"`
		}{written[0], written})
	}
	for _, path := range written {
		a.printf("Wrote %s\n", escape.Line(path))
	}
	a.sayf("\nRun it:\n  %s run %s\n", a.self(), escape.Line(escape.Shell(written[0])))
	return nil
}

// create writes all the files or none.
func create(files []newFile) (written []string, _ error) {
	if err := os.MkdirAll(filepath.Dir(files[0].path), 0o777); err != nil {
		return nil, exit.Usage(err)
	}
	for _, f := range files {
		out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			err = fill(out, []byte(f.text))
		}
		if errors.Is(err, fs.ErrExist) && filepath.Base(f.path) == schemaFile {
			continue // the graphs of a folder share it
		}
		if errors.Is(err, fs.ErrExist) {
			err = errors.New(f.path + " exists, and init overwrites nothing; name another file or folder")
		}
		if err != nil {
			for _, path := range written {
				err = errors.Join(err, os.Remove(path))
			}
			return nil, exit.Usage(err)
		}
		written = append(written, f.path)
	}
	return written, nil
}

// fill writes a file that was just made, and leaves none if it cannot.
func fill(f *os.File, data []byte) error {
	_, err := f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
