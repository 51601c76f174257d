package guard

import (
	"context"
	"crypto/rand"
	"slices"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

const processHeader = "paraph-process"

// process tells this process from every other.
var process = rand.Text()

// Announce is the interceptor by which an embedded server says which process runs it.
func Announce(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	if info.FullMethod == workflowservice.WorkflowService_GetSystemInfo_FullMethodName {
		if err := grpc.SetHeader(ctx, metadata.Pairs(processHeader, process)); err != nil {
			return nil, err
		}
	}
	return next(ctx, request)
}

// Inside reports whether a Temporal server is embedded in this very process.
func Inside(ctx context.Context, server workflowservice.WorkflowServiceClient) (bool, error) {
	var header metadata.MD
	_, err := server.GetSystemInfo(ctx, new(workflowservice.GetSystemInfoRequest), grpc.Header(&header))
	return slices.Contains(header.Get(processHeader), process), err
}
