package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// conversation is one visit of an agent node as its model reads it. It is built from
// records alone, so any worker builds the same. Methods return longer copies.
type conversation struct {
	model.Request
	// schema is the answer's schema, still masked.
	schema json.RawMessage
	// tainted is set if the model has read a noLog value, so that all it writes is noLog too.
	tainted bool
	secrets []string
	size    int
	// fallback is the model that last answered, if that was not the agent's own.
	fallback string
}

// with hands a conversation to a fallback, or with "" to the agent's own model.
// One model's signed reasoning is of no use to another, whose provider may refuse it.
func (talk conversation) with(fallback string) conversation {
	if talk.fallback != fallback {
		talk.fallback, talk.Messages = fallback, slices.Clone(talk.Messages)
		for i := range talk.Messages {
			talk.Messages[i].State = nil
		}
	}
	return talk
}

// maxRemembered is the size of the largest conversation that a worker keeps between turns.
const maxRemembered = 8 << 20

// remember saves the next turn from reading and scanning the whole conversation again.
func (r *run) remember(ctx context.Context, talk conversation, e record.ModelReplied, digest string) {
	if talk, err := r.echo(ctx, talk, e); err == nil && talk.size <= maxRemembered {
		r.conversations.Add(r.row.ID+"/"+digest, talk)
	}
}

// recall returns the conversation that a call continues.
func (r *run) recall(ctx context.Context, cmd record.ModelCall) (talk conversation, err error) {
	if cmd.After == "" {
		return talk, nil
	}
	key := r.row.ID + "/" + cmd.After
	if talk, ok := r.conversations.Get(key); ok {
		r.conversations.Remove(key)
		return talk, nil
	}
	entries, err := r.store().Entries(ctx, r.row.ID, ledger.EntryFilter{Conversation: strconv.Itoa(cmd.Conversation)})
	if err != nil {
		return talk, err
	}
	digest := ""
	for turn := range slices.Chunk(entries, 2) {
		var call record.ModelCall
		var reply record.ModelReplied
		if len(turn) < 2 || json.Unmarshal([]byte(turn[0].Content.Data), &call) != nil || json.Unmarshal([]byte(turn[1].Content.Data), &reply) != nil {
			break
		}
		if talk, err = r.tell(ctx, talk.with(reply.Fallback), call, reply.Saw); err == nil {
			talk, err = r.echo(ctx, talk, reply)
		}
		digest = record.Fold(record.Fold(digest, []byte(turn[0].Content.Data)), []byte(turn[1].Content.Data))
		if err != nil || digest == cmd.After {
			return talk, err
		}
	}
	return talk, fmt.Errorf("the ledger's copy of conversation %d is not the one that the run had", cmd.Conversation)
}

// read returns masked text as the model is to read it.
func (r *run) read(ctx context.Context, talk *conversation, masked string, noLog bool) (string, error) {
	if masked == "" {
		return "", nil
	}
	text, secrets, err := r.boundary.ForModel(ctx, masked, noLog)
	talk.secrets, talk.size = append(slices.Clip(talk.secrets), secrets...), talk.size+len(text)
	return text, err
}

// prompt is read for the graph's own words, where noLog values are restored.
func (r *run) prompt(ctx context.Context, talk *conversation, masked string) (string, error) {
	if r.scope.NoLog && !talk.tainted {
		holds, err := r.boundary.Inspect(ctx, jsonv.Encode(masked))
		if err != nil {
			return "", err
		}
		talk.tainted = holds.NoLog
	}
	return r.read(ctx, talk, masked, true)
}

// tell adds what a call says, or what a redaction service made of that.
func (r *run) tell(ctx context.Context, talk conversation, cmd record.ModelCall, saw *record.Said) (_ conversation, err error) {
	said, shown, err := r.withFiles(ctx, cmd.Said)
	if err != nil {
		return talk, err
	}
	if saw != nil {
		said = *saw
	}
	if cmd.After == "" {
		talk.Schema, talk.schema = cmd.Schema, cmd.Schema
		if talk.System, err = r.prompt(ctx, &talk, said.System); err != nil {
			return talk, err
		}
		for _, t := range said.Tools {
			if t.Description, err = r.read(ctx, &talk, t.Description, false); err != nil {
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
			message.Text, err = r.read(ctx, &talk, m.Text, false)
		}
		if err != nil {
			return talk, err
		}
		talk.Messages = append(talk.Messages, message)
	}
	return talk, nil
}

// echo adds a model's own reply. What was hidden of it, the model wrote itself.
func (r *run) echo(ctx context.Context, talk conversation, e record.ModelReplied) (_ conversation, err error) {
	message := model.Message{Role: model.Assistant}
	if message.Text, err = r.read(ctx, &talk, e.Text, true); err != nil {
		return talk, err
	}
	if len(e.State) > 0 {
		if message.State, _, err = r.boundary.Unwrap(ctx, e.State); err != nil {
			return talk, err
		}
	}
	for _, c := range e.Calls {
		args, err := r.boundary.Restore(ctx, c.Args, mask.Reveal{NoLog: true})
		if err != nil {
			return talk, err
		}
		call := model.Call{ID: c.ID, Name: c.Name}
		if call.Args, err = r.read(ctx, &talk, jsonv.Text(args), false); err != nil {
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
