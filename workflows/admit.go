package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// partWait is how long a run waits for the next part of its input.
const partWait = time.Minute

// admit has a worker pin the graph and mask the input, and starts the Machine.
func (d *driver) admit(start wire.Start) error {
	if err := d.gather(&start); err != nil {
		return refuse(d.ctx, fmt.Errorf("%w: %w", wire.ErrBadStart, err))
	}
	var admitted wire.Admitted
	if err := d.locally(wire.AdmitActivity, "pin the graph and mask the input", start, &admitted); err != nil {
		return refuse(d.ctx, err)
	}
	d.Scope, d.owner = admitted.Scope, admitted.Execution
	if admitted.Failure == nil {
		return d.apply(record.New(record.KindStarted, admitted.Started))
	}
	if err := d.seal(wire.Sealing{Status: record.Failed, Error: admitted.Failure.Message, Code: admitted.Failure.Code}); err != nil {
		return err
	}
	return failed(admitted.Failure.Message)
}

// refuse logs why a run was not admitted, since a schedule that started it tells nobody. The ledger has no trace of it.
func refuse(ctx workflow.Context, err error) error {
	workflow.GetLogger(ctx).Warn("a start was refused: " + escape.Clip(wire.FaultOf(err).Message, 1000))
	return final(err)
}

// gather joins a sealed input that came in parts. Parts from anyone else make it fail to open.
func (d *driver) gather(start *wire.Start) error {
	if start.Parts > wire.MaxInput/wire.PartSize+1 {
		return fmt.Errorf("the input is larger than %d MiB", wire.MaxInput>>20)
	}
	if start.Parts <= 0 {
		return nil
	}
	parts := workflow.GetSignalChannel(d.ctx, wire.InputSignal)
	for i := range start.Parts {
		var raw converter.RawValue
		var part []byte
		if ok, _ := parts.ReceiveWithTimeout(d.ctx, partWait, &raw); !ok ||
			converter.GetDefaultDataConverter().FromPayload(raw.Payload(), &part) != nil {
			return fmt.Errorf("part %d of %d of the input did not arrive", i+1, start.Parts)
		}
		start.Sealed = append(start.Sealed, part...)
	}
	return nil
}
