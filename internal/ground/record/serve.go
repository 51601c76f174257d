package record

import "time"

// Serving notes that a node offers tools to an outside agent, whose own model calls the run does not see.
type Serving struct {
	Tools []Tool        `json:"tools"`
	Hold  time.Duration `json:"holdNanos"`
}

// Visit is one message from an outside agent's connection. Its parts apply in the order of their fields.
type Visit struct {
	// Connection names the sender, which counts its messages in Number. So none is taken twice.
	Connection string `json:"connection"`
	Number     int    `json:"number"`
	// Delivered lists the replies, by their commands' numbers, that have reached the agent.
	Delivered []int `json:"delivered,omitempty"`
	// Call has an ID that is equal exactly for equal calls. With none, the agent only says that it is still there.
	Call *Requested `json:"call,omitempty"`
	// Leaves is set if the agent has closed its connection cleanly.
	Leaves     bool `json:"leaves,omitempty"`
	FailedOpen bool `json:"failedOpen,omitempty"`
}

// Reply asks for a call's result to be made ready for the outside agent.
type Reply struct {
	Command
	Message
}

// Replied answers a Reply. From here on the agent can have it.
type Replied struct {
	Answer
	// Saw replaces the command's text, where the agent gets another.
	Saw string `json:"saw,omitempty"`
	// Files are the pictures and PDFs that go with it.
	Files []string `json:"files,omitempty"`
}
