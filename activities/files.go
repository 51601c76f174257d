package activities

import (
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// withFiles adds to each text, still masked, what a model is told of the files in it.
// shown holds the pictures and PDFs that go with each message.
func (r prompter) withFiles(ctx context.Context, said record.Said) (_ record.Said, shown [][]model.File, err error) {
	if said.System, _, err = r.explainFiles(ctx, record.Message{Text: said.System}); err != nil {
		return said, nil, err
	}
	said.Messages, shown = slices.Clone(said.Messages), make([][]model.File, len(said.Messages))
	for i, m := range said.Messages {
		if said.Messages[i].Text, shown[i], err = r.explainFiles(ctx, m); err != nil {
			return said, nil, err
		}
	}
	return said, shown, nil
}

func (r prompter) explainFiles(ctx context.Context, m record.Message) (text string, shown []model.File, err error) {
	var attached []string
	for _, value := range m.Attach {
		names, err := r.attached(ctx, value)
		if err != nil {
			return "", nil, err
		}
		attached = append(attached, names...)
	}
	all := m.Text + string(jsonv.Encode(m.Attach))
	to := mask.Evidence
	if m.For == "" {
		to = mask.NoLog
	}
	names, err := r.Files(ctx, all, to)
	if err != nil || len(names) == 0 {
		return m.Text, nil, err
	}
	logged, err := r.Files(ctx, all, mask.Evidence)
	if err != nil {
		return "", nil, err
	}
	notes := []string{m.Text}
	for _, name := range names {
		note, picture, err := r.explainFile(ctx, name, slices.Contains(attached, name), m.For != "")
		if err == nil && !slices.Contains(logged, name) {
			// The note is as noLog as its file, and so is all that the model then writes.
			hidden, wrapErr := r.Wrap(ctx, placeholder.NoLog, jsonv.Encode(note))
			note, err = jsonv.Text(hidden), wrapErr
		}
		if err != nil {
			return "", nil, err
		}
		notes, shown = append(notes, note), append(shown, picture...)
	}
	return strings.Join(notes, "\n\n"), shown, nil
}

// attached lists the files in one value of an agent's attach. One that is unset has none.
func (r prompter) attached(ctx context.Context, value []byte) ([]string, error) {
	names, err := r.Files(ctx, string(value), mask.NoLog)
	if err != nil || len(names) > 0 {
		return names, err
	}
	if value, _, err = r.Open(ctx, value); err == nil && string(value) != "null" && string(value) != "[]" {
		err = record.Failf("attach takes files, and was given a value that holds none; put text in the prompt")
	}
	return nil, err
}

// explainFile words one file for a model, and returns it too if the model is to see it.
func (r prompter) explainFile(ctx context.Context, name string, attached, returned bool) (string, []model.File, error) {
	held, err := r.File(ctx, name)
	if err != nil {
		return "", nil, err
	}
	what := name + " is a file"
	if held.Name != nil {
		what += fmt.Sprintf(" named %q", *held.Name)
	}
	if held.Text != nil && *held.Text == "" {
		return what + ". It is empty.", nil, nil
	} else if held.Text != nil {
		return what + ". It reads:\n" + *held.Text, nil, nil
	}
	data, err := base64.StdEncoding.DecodeString(held.Base64)
	kind := file.File{Data: data}.Visible()
	switch {
	case err != nil:
		return "", nil, err
	case kind != "" && r.scope.Redact.Files == graph.SendFiles && (attached || returned):
		// Its own name is in the note, where a rewriting service sees it.
		return what + ". It is attached.", []model.File{{Name: strings.Trim(name, "[]") + "." + path.Base(kind), Type: kind, Data: data}}, nil
	case attached:
		return "", nil, record.Failf("attach: a model can be shown a PDF, a PNG, JPEG, GIF or WebP picture, or text, and %s is none of those", name)
	}
	return fmt.Sprintf("%s is a file of %s, which you cannot see. To give it to a tool, pass that placeholder.", name, file.Size(len(data))), nil, nil
}
