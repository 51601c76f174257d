# Temporal's dynamic configuration. The server rereads this file while it runs.

# At the default of 20 queue reads a second, each step waits up to 50 ms for its task.
history.transferProcessorMaxPollRPS:
  - value: 10000
history.timerProcessorMaxPollRPS:
  - value: 1000

# Hand tasks straight to the worker that asked for them.
system.enableActivityEagerExecution:
  - value: true
system.enableEagerWorkflowStart:
  - value: true

# One server gains nothing from partitions. Before lowering these on a server
# in use, lower the write count and let the other partitions drain.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1

# The default of 10 listings a second is soon spent by a few open web UIs.
frontend.namespaceRPS.visibility:
  - value: 200

# The width of the ID columns in Temporal's SQL schema.
limit.maxIDLength:
  - value: 255

# Otherwise the server reports to Temporal's version service.
frontend.enableServerVersionCheck:
  - value: false
