package paraph

import (
	"reflect"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// guest registers on someone else's worker without taking any of their names.
//
// The SDK makes a function's short name an alias of the name that it is registered
// under. A user's own function called run, or func1 as every first closure is,
// would then start one of ours.
type guest struct{ worker.Registry }

func (g guest) RegisterWorkflowWithOptions(fn any, o workflow.RegisterOptions) {
	g.Registry.RegisterWorkflowWithOptions(nameless(fn), o)
}

func (g guest) RegisterActivityWithOptions(fn any, o activity.RegisterOptions) {
	g.Registry.RegisterActivityWithOptions(nameless(fn), o)
}

func nameless(fn any) any {
	v := reflect.ValueOf(fn)
	return reflect.MakeFunc(v.Type(), v.Call).Interface()
}
