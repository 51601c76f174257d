package textfile

import "path/filepath"

// RealPath gives one name to all the ways of reaching a file, as far as it can.
func RealPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
