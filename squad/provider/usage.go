package provider

// Counts past these are corrupt, and would overflow a run's totals.
const (
	maxTokens  = 1 << 40
	maxDollars = 1e9
)

func (u Usage) hasTokens() bool { return u.InputTokens > 0 || u.OutputTokens > 0 }

// clamped keeps reported numbers in range, so that none can lower or overflow a total.
func (u Usage) clamped() Usage {
	u.InputTokens = min(max(u.InputTokens, 0), maxTokens)
	u.CachedTokens = min(max(u.CachedTokens, 0), u.InputTokens)
	u.OutputTokens = min(max(u.OutputTokens, 0), maxTokens)
	if u.CostUSD != nil && (*u.CostUSD < 0 || *u.CostUSD > maxDollars) {
		u.CostUSD = nil
	}
	return u
}

func (u Usage) plus(v Usage) Usage {
	u = u.clamped()
	v = v.clamped()
	u.InputTokens += v.InputTokens
	u.CachedTokens += v.CachedTokens
	u.OutputTokens += v.OutputTokens
	if v.CostUSD != nil {
		u.CostUSD = new(u.dollars() + *v.CostUSD)
	}
	return u.clamped()
}

// since returns what a conversation's running total has grown by. A total that
// is below the earlier one has started again from zero.
func (u Usage) since(earlier Usage) Usage {
	if u.InputTokens < earlier.InputTokens || u.OutputTokens < earlier.OutputTokens {
		return u.clamped()
	}
	u.InputTokens -= earlier.InputTokens
	u.CachedTokens -= earlier.CachedTokens
	u.OutputTokens -= earlier.OutputTokens
	if u.CostUSD != nil {
		u.CostUSD = new(*u.CostUSD - earlier.dollars())
	}
	return u.clamped()
}

func (u Usage) dollars() float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}
