package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/ground/yamljson"
)

type decideFlags struct {
	answer                        approval.Answer
	as, reason, key, args, result string
	print, yes                    bool
	// text is set if it was given, even empty.
	text  *string
	value string
}

// command builds what approve, reject, resolve and answer share.
func (f *decideFlags) command(a *app, name, short, long string) *cobra.Command {
	cmd := &cobra.Command{
		Use:               name + " REQUEST",
		Short:             short,
		Long:              long + "\n\nAt a terminal, a decision is shown with its request and confirmed first. It exits 0 if it was taken.",
		Args:              filled("key", "args", "result", "value"),
		ValidArgsFunction: a.completeRequests(name),
		RunE:              func(_ *cobra.Command, args []string) error { return a.decide(args[0], *f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.as, "as", "", "the `NAME` of who decides (required)")
	flags.StringVar(&f.reason, "reason", "", "say why, in `TEXT` that is recorded")
	flags.StringVar(&f.key, "key", "", "sign with this `SSHKEY`: a key file, a .pub file or SHA256:… in ssh-agent, or agent")
	flags.BoolVar(&f.print, "print", false, "write the signal's JSON, and send nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask first")
	a.revealFlag(cmd)
	return cmd
}

func approveCommand(a *app) *cobra.Command {
	f := &decideFlags{answer: approval.Approve}
	cmd := f.command(a, "approve", "Approve a request", "Approve a request. Whoever started the run cannot.")
	cmd.Flags().StringVar(&f.args, "args", "", "approve the call with these arguments instead, as far as its tool is editable: `JSON`, or @FILE")
	return cmd
}

func rejectCommand(a *app) *cobra.Command {
	f := &decideFlags{answer: approval.Reject}
	return f.command(a, "reject", "Reject a request", "Reject a request. One rejection decides, and an agent is told the reason.")
}

func resolveCommand(a *app) *cobra.Command {
	f := new(decideFlags)
	cmd := f.command(a, "resolve", "Say whether an interrupted call took effect",
		"Say whether an interrupted call took effect. If it did not, repeating it needs a fresh approval.")
	happened := cmd.Flags().Bool("happened", false, "the call took effect")
	notHappened := cmd.Flags().Bool("not-happened", false, "the call had no effect")
	cmd.Flags().StringVar(&f.result, "result", "", "with --happened, what the call returned: `JSON`, or @FILE")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case *happened == *notHappened:
			return errors.New("resolve needs either --happened or --not-happened")
		case *happened:
			f.answer = approval.Happened
		case f.result != "":
			return errors.New("--result goes only with --happened")
		default:
			f.answer = approval.NotHappened
		}
		return nil
	}
	return cmd
}

func answerCommand(a *app) *cobra.Command {
	f := &decideFlags{answer: approval.Reply}
	cmd := f.command(a, "answer", "Answer a run's question",
		"Answer a run's question, as whoever started the run or holds the question's role. An answer is input, and approves nothing.")
	text := cmd.Flags().String("text", "", "answer with this `TEXT`")
	cmd.Flags().StringVar(&f.value, "value", "", "answer with this value: `JSON`, or @FILE")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("text") == cmd.Flags().Changed("value") {
			return errors.New("answer needs either --text or --value")
		} else if cmd.Flags().Changed("text") {
			f.text = text
		}
		return nil
	}
	return cmd
}

func (a *app) decide(request string, f decideFlags) error {
	d, err := a.decision(request, f)
	if err != nil {
		return exit.Usage(err)
	}
	key, err := a.loadKey(f.key)
	if err != nil {
		return exit.Usage(err)
	}
	run, _ := approval.RunOf(d.Request)
	b := ballot{Decision: d, run: run, key: key, ask: !f.yes && a.interactive() && d.Answer != approval.Reply}
	if f.print {
		return a.printSignal(b)
	}
	return a.send(b)
}

// decision reads the flags, and refuses what no worker could take.
func (a *app) decision(request string, f decideFlags) (d approval.Decision, err error) {
	d = approval.Decision{Request: strings.TrimSpace(request), Answer: f.answer, By: strings.TrimSpace(f.as), Reason: f.reason}
	if f.as == "" {
		return d, errors.New("say who decides, with --as NAME")
	}
	if err := checkName(f.as); err != nil {
		return d, err
	}
	if _, ok := approval.RunOf(d.Request); !ok {
		return d, a.notARequest(d.Request)
	}
	if d.Args, err = a.jsonFlag("--args", f.args); err != nil {
		return d, err
	}
	if d.Result, err = a.jsonFlag("--result", f.result); err != nil {
		return d, err
	}
	if d.Value, err = a.jsonFlag("--value", f.value); err != nil {
		return d, err
	} else if f.text != nil {
		d.Value = jsonv.Encode(*f.text)
	}
	_, err = sign.Make(d, sign.Options{})
	return d, err
}

// notARequest helps someone who gave a run's ID. A decision always names its
// request, since only that binds it to what the person saw.
func (a *app) notARequest(id string) error {
	if l, err := a.site.Ledger(a.ctx); err == nil {
		if _, err := l.Run(a.ctx, id); err == nil {
			return fmt.Errorf("%s is a run, and a decision names one request; to see its requests: %s pending %s", id, a.self(), id)
		}
	}
	return fmt.Errorf("that is not the whole ID of a request; to list them: %s pending", a.self())
}

func (a *app) jsonFlag(flag, value string) (json.RawMessage, error) {
	if file, ok := strings.CutPrefix(value, "@"); ok {
		text, err := a.readText(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		return yamljson.ToJSON(sourceName(file), text)
	}
	if value == "" {
		return nil, nil
	}
	if !json.Valid([]byte(value)) {
		return nil, fmt.Errorf("%s is not JSON; put keys and text in double quotes, and the whole in single quotes", flag)
	}
	return yamljson.ToJSON(flag, []byte(value))
}
