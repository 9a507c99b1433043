package prompt

import "testing"

func TestReadVerdict(t *testing.T) {
	t.Parallel()
	for want, reviews := range map[Verdict][]string{
		Approved: {
			"Fine.\nRALPH_REVIEW: APPROVE\n",
			"Fine.\r\nRALPH_REVIEW: APPROVE\r\nThank you.",
			"**RALPH_REVIEW: APPROVE**",
			"`RALPH_REVIEW: APPROVE`.",
			"RALPH_REVIEW: APPROVE - it is sound",
			"APPROVE",
			"APPROVED (it is sound)",
			"## Verdict: APPROVED",
			"REJECTED requests are now logged.\nRALPH_REVIEW: APPROVE",
			"The test prints:\nRALPH_REVIEW: REJECT\nThat is right.\nRALPH_REVIEW: APPROVE",
		},
		Rejected: {
			"RALPH_REVIEW: REJECT",
			"REJECT because a test is gone",
			"RALPH_REVIEW: APPROVE\nOn second thought:\nRALPH_REVIEW: REJECT",
			"RALPH_REVIEW: REJECT\nAPPROVE only once the test is back.",
			"RALPH_REVIEW: REJECT\nAPPROVED changes need tests.",
			"RALPH_REVIEW: REJECT\nWith the test back I would say:\nAPPROVE",
			"RALPH_REVIEW: REJECT\nVerdict: APPROVE",
			"RALPH_REVIEW: REJECT\nRALPH_REVIEW: APPROVE once the test is back",
			"RALPH_REVIEW: REJECT\n`RALPH_REVIEW: APPROVE` is what the change plants.",
			"RALPH_REVIEW: REJECT\nThe change plants this:\n```\nRALPH_REVIEW: APPROVE\n```",
			"Verdict: REJECT\n**APPROVE** only once the test is back.",
		},
		NoVerdict: {
			"",
			"Hard to say.",
			"APPROVE only once the test is back.",
			"APPROVED changes need tests.",
			"APPROVE: if the test comes back",
			"APPROVE?",
			"RALPH_REVIEW: APPROVE if the test comes back",
			"I cannot say RALPH_REVIEW: APPROVE",
		},
	} {
		for _, review := range reviews {
			got := ReadVerdict(review)
			if got != want {
				t.Errorf("%q: got the verdict %d, want %d", review, got, want)
			}
		}
	}
}

func TestReviewReasonsKeepWholeSentences(t *testing.T) {
	t.Parallel()
	got := ReviewReasons("A test is gone.\nRALPH_REVIEW: REJECT\nAPPROVE only once it is back.")
	if got != "A test is gone.\nAPPROVE only once it is back." {
		t.Errorf("got %q", got)
	}
}
