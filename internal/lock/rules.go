package lock

// rules is a set of the protocol's rules. Each machine has a set that it breaks,
// which is empty except where a test shows that the simulator notices.
type rules uint32

const (
	leaseFromSending rules = 1 << iota
	driftMargin
	watchMonotonic
	watchWall
	checkBeforeCachedEntry
	checkBeforeReceiving
	renewOften
	joinAtRoot
	resetOnLeave
	resetOnExpiry
	resetOnRelayLoss
	resetOnMemberLoss
	freezeDropsToken
	awaitEveryReport
	rootIsInside
	rootIsOldest
	askAgain
	repeatFreeze
	repeatInstall
	dropOldEpochs
	keepLaterEpochs
	counterRidesInToken
	stopAtFullCounter
	resetOnFullCounter
	saveEpochs
	saveLeases
	waitAfterRestart
	refuseStrangers
	cancelledPassesOn
	answerBusy
	leaveWhenIdle
)

func (broken rules) keeps(rule rules) bool { return broken&rule == 0 }
