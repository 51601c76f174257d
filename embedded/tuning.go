package embedded

import (
	"sync"
	"time"

	dc "go.temporal.io/server/common/dynamicconfig"
)

// unlimited is a rate that one machine cannot reach.
const unlimited = 100_000

// settings fits a server made for shared clusters to one user on one machine.
var settings = dc.StaticClient{
	// Otherwise the server reports to Temporal's version service.
	dc.EnableServerVersionCheck.Key(): false,

	// At the default of 20 reads a second, each step waits up to 50 ms for its task.
	dc.TransferProcessorMaxPollRPS.Key():   unlimited,
	dc.TimerProcessorMaxPollRPS.Key():      unlimited,
	dc.VisibilityProcessorMaxPollRPS.Key(): 100, // nothing waits on it, and batches are cheaper

	dc.EnableActivityEagerExecution.Key():        true,
	dc.EnableEagerWorkflowStart.Key():            true,
	dc.MatchingNumTaskqueueReadPartitions.Key():  1,
	dc.MatchingNumTaskqueueWritePartitions.Key(): 1,

	dc.FrontendRPS.Key():                                         unlimited,
	dc.FrontendMaxNamespaceRPSPerInstance.Key():                  unlimited,
	dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key():        unlimited,
	dc.FrontendMaxConcurrentLongRunningRequestsPerInstance.Key(): unlimited,
	dc.FrontendPersistenceMaxQPS.Key():                           unlimited,
	dc.HistoryRPS.Key():                                          unlimited,
	dc.HistoryPersistenceMaxQPS.Key():                            unlimited,
	dc.MatchingRPS.Key():                                         unlimited,
	dc.MatchingPersistenceMaxQPS.Key():                           unlimited,

	// All of these share one connection, so more goroutines would only queue.
	dc.TransferProcessorSchedulerWorkerCount.Key():   64,
	dc.TimerProcessorSchedulerWorkerCount.Key():      16,
	dc.VisibilityProcessorSchedulerWorkerCount.Key(): 4,
	dc.HistoryCacheHostLevelMaxSize.Key():            4096,

	// Closing a parent with many children would be left to the worker service.
	dc.EnableParentClosePolicyWorker.Key(): false,

	// The older scheduler is a workflow of the worker service, and would never fire. This one runs in the history service.
	dc.EnableCHASMSchedulerCreation.Key():         true,
	dc.CHASMSchedulerCreationRolloutPercent.Key(): 100,
	dc.EnableCHASMSchedulerSentinels.Key():        false,
	// Batch operations would be accepted, and never run.
	dc.FrontendEnableBatcher.Key(): false,

	// Save queue positions at every checkpoint.
	dc.ShardUpdateMinInterval.Key():   time.Duration(0),
	dc.ShardFirstUpdateInterval.Key(): time.Duration(0),
}

// tuning is settings, plus checkpoints that come early in a server's life.
//
// Stopping does not save queue positions, so the next server redoes every task
// since the last checkpoint. With a fixed interval, a series of servers that
// each live less than that would pile up tasks for ever.
type tuning struct {
	born func() time.Time
}

func newTuning() tuning { return tuning{born: sync.OnceValue(time.Now)} }

func (t tuning) GetValue(key dc.Key) []dc.ConstrainedValue {
	switch key {
	case dc.TransferProcessorUpdateAckInterval.Key(), dc.TimerProcessorUpdateAckInterval.Key(), dc.VisibilityProcessorUpdateAckInterval.Key():
		return []dc.ConstrainedValue{{Value: min(max(time.Since(t.born()), 50*time.Millisecond), time.Second)}}
	}
	return settings.GetValue(key)
}
