package activities

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// prompter turns records into what a model reads.
type prompter struct {
	*run
	// blocks is set if a secret in a request fails it.
	blocks bool
}

func (m *models) prompter(r *run) prompter {
	return prompter{r, r.scope.BlockSecrets || m.BlockSecrets}
}

// read returns masked text as the model is to read it.
func (r prompter) read(ctx context.Context, talk *conversation, masked string, to mask.Destination) (string, error) {
	if masked == "" {
		return "", nil
	}
	text, err := mask.Out(ctx, r.Boundary, masked, to)
	if err == nil && r.blocks {
		var holds mask.Holds
		holds, err = r.Inspect(ctx, jsonv.Encode(text))
		talk.secrets = append(slices.Clip(talk.secrets), holds.Bare...)
	}
	if err != nil {
		return "", err
	}
	same, err := r.AsRecorded(ctx, masked, to, text)
	if talk.size += len(text); !same {
		talk.altered++
	}
	return text, err
}

// prompt is read for the graph's own words, where noLog values are restored.
func (r prompter) prompt(ctx context.Context, talk *conversation, masked string) (string, error) {
	if r.scope.NoLog && !talk.tainted {
		holds, err := r.Inspect(ctx, jsonv.Encode(masked))
		if err != nil {
			return "", err
		}
		talk.tainted = holds.NoLog
	}
	return r.read(ctx, talk, masked, mask.Model|mask.NoLog)
}

// tell adds what a call says, or what a redaction service made of that.
func (r prompter) tell(ctx context.Context, talk conversation, cmd record.ModelCall, saw *record.Said) (_ conversation, err error) {
	said, shown, err := r.withFiles(ctx, cmd.Said)
	if err != nil {
		return talk, err
	}
	if saw != nil {
		said = *saw
	}
	talk.lasts, talk.tainted, talk.hid = cmd.Name != "", talk.tainted || talk.hid && !cmd.Hide, talk.hid || cmd.Hide
	if cmd.After == "" || cmd.Anew {
		talk.Schema, talk.schema, talk.Tools, talk.Messages = cmd.Schema, cmd.Schema, nil, withoutState(talk.Messages)
		if talk.System, err = r.prompt(ctx, &talk, said.System); err != nil {
			return talk, err
		}
		for _, t := range said.Tools {
			if t.Description, err = r.read(ctx, &talk, t.Description, mask.Model); err != nil {
				return talk, err
			}
			talk.Tools = append(talk.Tools, model.Tool(t))
		}
	}
	talk.Messages = slices.Clip(talk.Messages)
	for i, m := range said.Messages {
		message := model.Message{Role: model.User, CallID: m.For, Failed: m.Failed, Files: shown[i]}
		for _, f := range message.Files {
			talk.size += len(f.Data)
		}
		if m.For == "" {
			message.Text, err = r.prompt(ctx, &talk, m.Text)
		} else {
			message.Role = model.ToolResult
			message.Text, err = r.read(ctx, &talk, m.Text, mask.Model)
		}
		if err != nil {
			return talk, err
		}
		talk.Messages = append(talk.Messages, message)
	}
	return talk, nil
}

// echo adds a model's own reply. What was hidden of it, the model wrote itself.
func (r prompter) echo(ctx context.Context, talk conversation, e record.ModelReplied) (_ conversation, err error) {
	message := model.Message{Role: model.Assistant}
	if len(e.Value) > 0 {
		e.Text = jsonv.Text(e.Value)
	}
	if message.Text, err = r.read(ctx, &talk, e.Text, mask.Model|mask.NoLog); err != nil {
		return talk, err
	}
	if len(e.State) > 0 {
		if message.State, _, err = r.Unwrap(ctx, e.State); err != nil {
			return talk, err
		}
	}
	for _, c := range e.Calls {
		args, err := mask.Out(ctx, r.Boundary, c.Args, mask.NoLog)
		if err != nil {
			return talk, err
		}
		call := model.Call{ID: c.ID, Name: c.Name}
		if call.Args, err = r.read(ctx, &talk, jsonv.Text(args), mask.Model); err != nil {
			return talk, err
		}
		// Providers refuse a conversation that repeats a model's broken arguments.
		if jsonv.Type(args) != "object" || !json.Valid([]byte(call.Args)) {
			call.Args = "{}"
		}
		message.Calls = append(message.Calls, call)
	}
	talk.Messages = append(slices.Clip(talk.Messages), message)
	return talk, nil
}
