package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// conversation is an agent's exchange with its model, as that reads it. It is built from
// records alone, so any worker builds the same. Methods return longer copies.
type conversation struct {
	model.Request
	// schema is the answer's schema, still masked.
	schema json.RawMessage
	// tainted is set if the model has read a noLog value, so that all it writes is noLog too.
	tainted bool
	// lasts is set if it goes on after the visit's answer.
	lasts bool
	// hid is set once a reply has been bound for a noLog channel, which taints any later one that is not.
	hid     bool
	secrets []string
	size    int
	// altered counts the texts that the model reads otherwise than they were recorded.
	altered int
	// fallback is the model that last answered, if that was not the agent's own.
	fallback string
}

// with hands a conversation to a fallback, or with "" to the agent's own model.
// One model's signed reasoning is of no use to another, whose provider may refuse it.
func (talk conversation) with(fallback string) conversation {
	if talk.fallback != fallback {
		talk.fallback, talk.Messages = fallback, withoutState(talk.Messages)
	}
	return talk
}

func withoutState(messages []model.Message) []model.Message {
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].State = nil
	}
	return messages
}

// maxRemembered is the size of the largest conversation that a worker keeps between turns.
const maxRemembered = 8 << 20

// remember saves the next turn from reading and scanning the whole conversation again.
func (m *models) remember(ctx context.Context, r *run, talk conversation, e record.ModelReplied, digest string) {
	if talk, err := m.prompter(r).echo(ctx, talk, e); err == nil && talk.size <= maxRemembered {
		m.conversations.Add(r.row.ID+"/"+digest, talk)
	}
}

// recall returns the conversation that a call continues.
func (m *models) recall(ctx context.Context, r *run, cmd record.ModelCall) (talk conversation, err error) {
	if cmd.After == "" {
		return talk, nil
	}
	key := r.row.ID + "/" + cmd.After
	if talk, ok := m.conversations.Get(key); ok {
		m.conversations.Remove(key)
		return talk, nil
	}
	turns, err := m.thread(ctx, r, cmd)
	for _, t := range turns {
		var call record.ModelCall
		var reply record.ModelReplied
		if err = cmp.Or(err, json.Unmarshal([]byte(t.Call), &call), json.Unmarshal([]byte(t.Reply), &reply)); err == nil {
			talk, err = m.prompter(r).tell(ctx, talk.with(reply.Fallback), call, reply.Saw)
		}
		if err == nil {
			talk, err = m.prompter(r).echo(ctx, talk, reply)
		}
	}
	return talk, err
}

// turn is the contents of a call's record, and of its reply's.
type turn struct {
	After string `json:"after"`
	Call  string `json:"call"`
	Reply string `json:"reply"`
}

// talkNote names the note that holds an earlier run's turns of a conversation.
func talkNote(run string, conversation int) string {
	return fmt.Sprintf("talk/%s/%d", run, conversation)
}

// turns reads one run's turns of a conversation.
func (c *Config) turns(ctx context.Context, run string, conversation int) (turns []turn, err error) {
	entries, err := c.Store.Entries(ctx, run, ledger.EntryFilter{Conversation: strconv.Itoa(conversation)})
	for i, e := range entries {
		if i > 0 && record.Kind(e.Record.Kind) == record.KindModelReplied {
			t := turn{Call: entries[i-1].Content.Data, Reply: e.Content.Data}
			t.After, _ = jsonv.AsString(jsonv.Members([]byte(t.Call))["after"])
			turns = append(turns, t)
		}
	}
	return turns, err
}

// thread returns the turns that lead to a call. A turn that failed leads nowhere.
func (m *models) thread(ctx context.Context, r *run, cmd record.ModelCall) (thread []turn, err error) {
	turns, err := m.turns(ctx, r.row.ID, cmd.Conversation)
	for _, earlier := range r.scope.Earlier {
		var inherited []turn
		notes, unread := r.vault.Notes(ctx, talkNote(earlier, cmd.Conversation))
		if err = cmp.Or(err, unread); len(notes) > 0 {
			err = cmp.Or(err, json.Unmarshal(notes[0], &inherited))
		}
		turns = append(turns, inherited...)
	}
	if err != nil {
		return nil, err
	}
	ending := map[string]turn{}
	for _, t := range turns {
		ending[record.Fold(record.Fold(t.After, []byte(t.Call)), []byte(t.Reply))] = t
	}
	for digest := cmd.After; digest != ""; digest = ending[digest].After {
		if ending[digest].Call == "" {
			return nil, fmt.Errorf("the ledger's copy of conversation %d is not the one that the run had", cmd.Conversation)
		}
		thread = append(thread, ending[digest])
	}
	slices.Reverse(thread)
	return thread, nil
}
