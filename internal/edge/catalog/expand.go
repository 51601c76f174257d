package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

var variable = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// Expand replaces each ${NAME} in s with that variable of the environment.
// Values are not searched for further variables. Unset is an error; empty is not.
func Expand(s string) (string, error) {
	if names := unset(s); len(names) > 0 {
		return "", errUnset(names[0])
	}
	return variable.ReplaceAllStringFunc(s, func(ref string) string { return os.Getenv(nameOf(ref)) }), nil
}

// SplitVariables cuts s into each ${NAME}, for which it yields true, and the texts between them.
func SplitVariables(s string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		end := 0
		for _, at := range variable.FindAllStringIndex(s, -1) {
			if at[0] > end && !yield(s[end:at[0]], false) || !yield(s[at[0]:at[1]], true) {
				return
			}
			end = at[1]
		}
		if end < len(s) {
			yield(s[end:], false)
		}
	}
}

func nameOf(ref string) string { return ref[len("${") : len(ref)-len("}")] }

func variables(s string) []string {
	names := variable.FindAllString(s, -1)
	for i, ref := range names {
		names[i] = nameOf(ref)
	}
	return names
}

func unset(s string) (names []string) {
	for _, name := range variables(s) {
		if _, ok := os.LookupEnv(name); !ok {
			names = append(names, name)
		}
	}
	return names
}

func errUnset(name string) error {
	return fmt.Errorf("the variable %s is not set: set it for the worker, or for the command that hosts the run", name)
}

// Program finds an expanded program name: a path from dir, a bare name on the worker's PATH.
func Program(name, dir string) (string, error) {
	if !strings.ContainsAny(name, "/"+string(filepath.Separator)) {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", errors.New("it is not on the worker's PATH: install it, or start a path from the graph's folder with ./")
		}
		return path, nil
	}
	// Absolute, because the program starts in dir and would apply dir again.
	path, err := filepath.Abs(within(dir, name))
	if err == nil {
		path, err = exec.LookPath(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, exec.ErrNotFound):
		return "", errors.New("there is no such file: paths start from the graph's folder")
	case err != nil:
		return "", errors.New("it is not an executable file: make it one with chmod +x")
	}
	return path, nil
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
