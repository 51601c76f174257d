package main

import (
	"context"
	"regexp"
	"strings"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/graph"
)

// newApp checks a passport in Go, has an agent write up the applicant, and sends
// the note back with the reviewer's reason until the reviewer approves it.
func newApp() (paraph.App, error) {
	kyc, err := graph.New("kyc").
		Channel("name", graph.Channel{Type: graph.String, Required: true}).
		Channel("passport", graph.Channel{Type: graph.String, Required: true, NoLog: true}).
		Channel("verified", graph.Channel{Type: graph.Boolean}).
		Channel("note", graph.Channel{Type: graph.String}).
		Channel("review", graph.Channel{Type: graph.Object}).
		// For a real model: graph.Model{Provider: "openai", Model: "gpt-6-luna"}.
		Model("default", graph.Model{Provider: "stand-in"}).
		Node("verify", graph.Node{Func: "verify", Next: graph.Routes{{When: "verified", To: "write"}, {To: "decline"}}}).
		Node("decline", graph.Node{Reject: "The passport of {{ name }} is not valid."}).
		Node("write", graph.Node{Next: graph.To("review"), Agent: &graph.Agent{
			System: "You write a short onboarding note for a compliance reviewer.",
			Prompt: "Applicant: {{ name }}\nPassport verified: {{ verified }}\n" +
				`{{ has(review.reason) ? "The reviewer sent your last note back: " + review.reason : "" }}`,
			Output: "note",
		}}).
		Node("review", graph.Node{Gate: &graph.Gate{Subject: "Open an account? {{ note }}", OnReject: "write", Output: "review"}}).
		Limits(graph.Limits{Steps: 20}).
		Compile()
	return paraph.App{
		Graphs:    []*graph.Definition{kyc},
		Funcs:     map[string]paraph.Func{"verify": paraph.NewPureFunc(verify)},
		Providers: map[string]model.Provider{"stand-in": standIn{}},
	}, err
}

type applicant struct {
	Name     string `json:"name"`
	Passport string `json:"passport"`
}

type verdict struct {
	Verified bool `json:"verified"`
}

var passportNumber = regexp.MustCompile(`^[A-Z][0-9]{8}$`)

// verify gets the real number, which the rest of the run knows only as a placeholder.
// One that called a registry would have an effect, and be made with paraph.NewFunc.
func verify(_ context.Context, a applicant) (verdict, error) {
	return verdict{passportNumber.MatchString(a.Passport)}, nil
}

// standIn lets the example run with no API key. It repeats its prompt, and so
// shows what a model would be told.
type standIn struct{}

func (standIn) Complete(_ context.Context, req model.Request) (model.Reply, error) {
	prompt := strings.TrimSpace(req.Messages[len(req.Messages)-1].Text)
	return model.Reply{Model: "stand-in", Text: strings.ReplaceAll(prompt, "\n", ". ")}, nil
}
