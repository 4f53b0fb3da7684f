package engine

// A Target says where an adapter finds its engine.
//
//   - With Command alone, the adapter starts it, adding the arguments that the settings call for.
//   - With URL alone, it attaches, changes nothing, and reports the settings that it finds.
//   - With both, it runs Command as it is and attaches to URL once that answers.
//
// In all three fields, {port} stands for a free loopback port, and {model}, {backend}, {context},
// {draft}, {drafter}, {kv_type} and {threads} for the settings of the launch.
type Target struct {
	Command []string // a program and its arguments; no shell runs
	URL     string
	Env     []string // NAME=VALUE, added to the environment of Command
}
