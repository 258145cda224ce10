package config

// DryRun says who is asked, in place of a write, whether a repair would work.
type DryRun string

const (
	// DryRunNone makes real writes.
	DryRunNone DryRun = ""
	// DryRunServer sends each stamp through admission without storing it.
	DryRunServer DryRun = "server"
	// DryRunClient sends no stamp.
	DryRunClient DryRun = "client"
)
