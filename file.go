package paraph

import "github.com/paraph-go/paraph/internal/ground/file"

// File is the value of a file channel. Use it in a run's input, in a tool's or a
// function's arguments and result, and with [Result.Decode].
type File struct {
	Name string `json:"name,omitempty"`
	// Type is a media type, such as "application/pdf".
	Type string `json:"type,omitempty"`
	Data []byte `json:"base64"`
}

// NewFile returns a file whose type comes from its name or its bytes.
func NewFile(name string, data []byte) File {
	f := file.New(name, "", data)
	return File{Name: f.Name, Type: f.Type, Data: f.Data}
}
