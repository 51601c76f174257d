package bench

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"go.temporal.io/sdk/activity"
	sdkclient "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// bareChain is the workflow that someone would write by hand: n calls in a row.
func bareChain(ctx workflow.Context, call string, n int) (out string, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	for i := 0; i < n && err == nil; i++ {
		err = workflow.ExecuteActivity(ctx, call, "ORD-8830").Get(ctx, &out)
	}
	return out, err
}

func (r *rig) startBare(b *testing.B) {
	w := worker.New(r.temporal, "bare", worker.Options{})
	w.RegisterWorkflowWithOptions(bareChain, workflow.RegisterOptions{Name: "bare"})
	w.RegisterActivityWithOptions(func(_ context.Context, order string) (string, error) {
		response, err := http.Post(r.url+"/orders", "application/json", strings.NewReader(`{"order":"`+order+`"}`))
		if err != nil {
			return "", err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}, activity.RegisterOptions{Name: "tool"})

	models := openai.NewChatCompletionService(option.WithBaseURL(r.url + "/v1"))
	w.RegisterActivityWithOptions(func(ctx context.Context, order string) (string, error) {
		messages := []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Where is order " + order + "?")}
		completion, err := models.New(ctx, openai.ChatCompletionNewParams{Model: "m", Messages: messages})
		if err != nil {
			return "", err
		}
		return completion.Choices[0].Message.Content, nil
	}, activity.RegisterOptions{Name: "model"})
	check(b, w.Start())
	b.Cleanup(w.Stop)
}

func (r *rig) bare(ctx context.Context, call string, n int) error {
	run, err := r.temporal.ExecuteWorkflow(ctx, sdkclient.StartWorkflowOptions{TaskQueue: "bare"}, "bare", call, n)
	if err != nil {
		return err
	}
	return run.Get(ctx, nil)
}

func (r *rig) timeBare(b *testing.B, call string, n int) float64 {
	return timed(b, func() error { return r.bare(b.Context(), call, n) })
}
