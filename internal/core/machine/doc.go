// Package machine steps one run of a graph. This comment is its specification.
//
// A [Machine] is a pure function of its events. It has no clock, no I/O and no dependence on map
// order, and it survives a trip through JSON. So the workflow, a replay and a test all get the same
// records, byte for byte, from the same events. It holds only masked values.
//
// # What a driver must do
//
//  1. Give [Machine.Apply] one event at a time, with a time that never goes back. The first is run.started.
//     An error means that the event does not fit, and that nothing changed. Keep it under record.MaxRecord.
//  2. Append all the records that come back, in order: the event as it is to be kept, then what
//     follows from it. A command must be on the chain before its effect.
//  3. Answer each command once, with the event that record.Kind.Answer names and the command's call
//     number. Answers may come in any order. After model.abandon the call still needs its answer.
//  4. While [Machine.Busy], send run.continued. One Apply does a bounded amount of work.
//  5. Send timer.fired once the deadline of a request in [Machine.Pending] has passed, or the time in [Machine.Due].
//  6. Establish who made a decision before sending it, after a policy.read with today's rule
//     and roster. If Apply refuses it, record that with a refusal.
//  7. Stop at run.finished. To end a run sooner, send run.stopped, and go on answering.
//
// # Threads
//
// A thread walks one graph. A parallel, each or graph node forks threads and joins their results by
// slot, so the order in which they end changes nothing. At each node a thread goes through:
//
//	entering  count the step, and note node.started
//	opening   evaluate the node's templates, and start its calls or threads
//	working   wait until those have settled; an agent asks its model again
//	writing   apply all of the node's writes, or none
//	routing   choose the next node, and note node.finished
//
// An expression that needs real values becomes expr.evaluate. Its phase is suspended, and runs again
// from its start with the answer, so a phase changes nothing before its last evaluation.
//
// # Calls
//
// A tool node, a func node and a caller such as an agent's model all open the same call:
//
//	           tool.check            request.opened          tool.call
//	opened ──▶ checking ───────────▶ asking ───────────────▶ running ──▶ settled
//	   │          └── free ────────────────────────────────────▲ │
//	   └───────────── free by the pinned rule ─────────────────┘ │
//	                                 asking ◀── withheld, or unknown
//
// A gate or a question is a call that only asks. A refusal, a denial, a rejection or an expiry settles a call too.
// An outside agent's calls come as serve.heard. Each is answered by serve.reply, and kept until that is
// said to be delivered: till then the same call joins it.
//
// # Going on from a failure
//
// A [Salvage] replays a failed run up to the fault that ended it, and from there only lets answers land.
// That state is in the next run's first record. Each thread then stands where it stood. A call that had no
// end to go on from is opened again, with no grant, and requests are made anew. A call that may have been made goes to a person.
//
// # What always holds
//
//   - A call that the pinned rule asks for is issued only with a grant: a request for exactly that
//     call, approved by enough people, none of whom started the run. The call takes the request's
//     number, so the grant is spent once.
//   - The verdict of the pinned rules is derived here, from the call and the facts that a worker has read. A worker can only add to it.
//   - Rules only tighten. Today's rule adds to the pinned one, and an edit needs all that the request it replaces did.
//     (Version 1 has this only where the worker's verdict says "adds".)
//   - A call whose outcome is unknown goes to a person, and is repeated only under a new approval.
//     After run.stopped nobody is asked, and the run's result names the call.
//   - A fault halts threads up to the onError that catches it. A halted thread starts nothing and
//     withdraws its requests, but for questions of fact. It ends once all that it had in flight is recorded.
//   - No command or note is larger than record.MaxRecord, and the messages that a model has answered are in records, not in the state.
//
// # Versions
//
// A run keeps the version that its first record names. Whatever changes the records for the
// same events needs a new record.Version, and the old behaviour stays for runs that name the old one.
// The transcripts in testdata show each rule at work.
package machine
