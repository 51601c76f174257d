package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/paraph-go/paraph/activities/model"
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
	entries, err := m.Store.Entries(ctx, r.row.ID, ledger.EntryFilter{Conversation: strconv.Itoa(cmd.Conversation)})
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
		if talk, err = m.prompter(r).tell(ctx, talk.with(reply.Fallback), call, reply.Saw); err == nil {
			talk, err = m.prompter(r).echo(ctx, talk, reply)
		}
		digest = record.Fold(record.Fold(digest, []byte(turn[0].Content.Data)), []byte(turn[1].Content.Data))
		if err != nil || digest == cmd.After {
			return talk, err
		}
	}
	return talk, fmt.Errorf("the ledger's copy of conversation %d is not the one that the run had", cmd.Conversation)
}
