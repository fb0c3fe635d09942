package lock

// A ruleSet is the set of the protocol's rules that a machine follows. Outside
// tests it is allRules. The simulator's test switches off one rule at a time, to
// show that the rule is needed and that the simulator notices its absence.
// docs/lock-protocol.md gives the reason for each.
type ruleSet uint64

const (
	leaseFromSending       ruleSet = 1 << iota // A lease runs from when its renewal was sent.
	driftMargin                                // A member gives up the last twentieth of its lease.
	watchMonotonic                             // A lease ends when the monotonic clock says so.
	watchWall                                  // A lease ends when the wall clock says so.
	checkBeforeCachedEntry                     // A member checks its lease before it enters on a token that it has.
	checkBeforeReceiving                       // A member checks its lease before it acts on a packet.
	renewOften                                 // A lease is renewed four times in its length.
	joinAtRoot                                 // A joiner points at the epoch's first root.
	resetOnLeave                               // A member that leaves causes a reset.
	resetOnExpiry                              // A lease that expires causes a reset.
	resetOnRelayLoss                           // A packet that the relay may have lost causes a reset.
	resetOnMemberLoss                          // A packet that a member may have lost causes a reset.
	freezeDropsToken                           // A frozen member drops its token and its pointers.
	awaitTokenHolder                           // No epoch is installed while a silent member may have the token.
	followRelayedToken                         // The token is with the member to which it was last relayed.
	suspectDirectLinks                         // If that member has direct links, it may be with any other that has.
	ignoreOldTokens                            // Only the latest token says where the token is.
	leaveOutSilent                             // A reset goes on without a silent member that cannot have the token.
	insideShowsToken                           // A member that reports from inside shows that no other has the token.
	handBackToken                              // A member with direct links hands back a token that it drops.
	leaveOutUnlinked                           // A frozen member whose link breaks is left out, and so is never the root.
	keepInsideIn                               // That does not apply to the member that is inside.
	withholdInstall                            // A member that is left out is not told of the new epoch.
	takeBack                                   // It is taken back when it speaks.
	rootIsInside                               // The member that is inside gets the new token.
	rootIsOldest                               // Otherwise the oldest waiter gets it.
	askAgain                                   // The other waiters ask again in the new epoch.
	repeatFreeze                               // The coordinator repeats a Freeze that a member has missed.
	repeatInstall                              // The coordinator repeats an Install that a member has missed.
	dropOldEpochs                              // A packet of an earlier epoch is dropped.
	keepLaterEpochs                            // A packet of a later epoch waits for that epoch.
	counterRidesInToken                        // The token carries the count of entries.
	stopAtFullCounter                          // No one enters once that count is full.
	resetOnFullCounter                         // A full count causes a reset.
	saveEpochs                                 // An epoch is on disk before it is used.
	saveLeases                                 // The longest lease is on disk before it is given.
	waitAfterRestart                           // After a restart, no one joins until that lease has run out.
	refuseStrangers                            // A renewal from an unknown member ends its membership.
	cancelledPassesOn                          // A waiter that has given up passes the token on.
	answerBusy                                 // The tail of the queue answers a try with Busy.
	leaveWhenIdle                              // A member leaves when it has been idle for long.

	allRules ruleSet = 1<<iota - 1
)

// has reports whether the set includes all the given rules.
func (s ruleSet) has(rules ruleSet) bool { return s&rules == rules }
