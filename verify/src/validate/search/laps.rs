//! What counts as one iteration of a loop, and how to run one.

use super::{Lane, Walker};
use rxc::ir::Block;
use rxkernel::meaning::State;
use rxkernel::solver::Effort;
use rxkernel::{Side, Stuck};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Course {
    pub side: Side,
    pub header: Block,
    /// Where it starts and ends: the header, or the block after it, as in a rotated loop.
    pub start: Block,
    /// How often it goes round.
    pub laps: u32,
    /// Whether it goes round once before the first iteration, as a peeled loop has.
    pub has_head_start: bool,
    pub role: Role,
}

/// How a loop goes with its partner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Equal,
    /// Either may go on alone after the other has left, as when a flag stands for a `break`.
    Lingers,
    /// It takes its laps only where its partner goes on.
    Follows,
    /// It follows the loops inside its partner.
    FollowsInner,
}

impl Role {
    pub fn follows(self) -> bool {
        matches!(self, Role::Follows | Role::FollowsInner)
    }
}

impl Course {
    pub fn plain(side: Side, header: Block) -> Course {
        Course { side, header, start: header, laps: 1, has_head_start: false, role: Role::Equal }
    }

    pub fn lane(self) -> Lane {
        Lane { side: self.side, scope: Some(self.header) }
    }
}

impl Walker<'_, '_> {
    /// Runs one iteration of a loop, or of an old and a new one, from the states at their starts.
    /// Gives those that are there again.
    pub(super) fn iterate<const N: usize>(
        &mut self,
        courses: [Course; N],
    ) -> Result<[Option<State>; N], Stuck> {
        let mut onward = [const { None }; N];
        if let [a, b] = courses[..]
            && let Some(nest) =
                [[a, b], [b, a]].into_iter().find(|it| it[0].role == Role::FollowsInner)
        {
            self.lead_by_inner_loops(nest)?;
            return Ok(courses.map(|it| self.waiting(it.side, it.start)));
        }
        if courses.iter().any(|course| course.laps > 1) {
            for (onward, course) in onward.iter_mut().zip(courses) {
                *onward = self.run_laps(course)?;
            }
            return Ok(onward);
        }
        for course in courses {
            if course.start == course.header {
                self.step(course.side, course.header)?;
            }
            if course.side == Side::Before {
                // It has to leave its trail before the new header runs.
                self.ready_loops(course.lane())?;
            }
        }
        self.run(&courses.map(Course::lane))?;
        for (onward, course) in onward.iter_mut().zip(courses) {
            *onward = self.reach_start(course)?;
        }
        Ok(onward)
    }

    pub(super) fn iterate_alone(&mut self, course: Course) -> Result<Option<State>, Stuck> {
        self.iterate([course]).map(|[onward]| onward)
    }

    /// Of all these laps, the partner may keep the test at the top of the first and that at the end
    /// of the last. The others are doubted.
    fn run_laps(&mut self, course: Course) -> Result<Option<State>, Stuck> {
        let (flat, outer) = (self.flat(course.side), std::mem::take(&mut self.trail.doubted));
        let last = (1..=course.laps).try_fold(None, |_, lap| {
            let doubt = |(block, condition, stays)| {
                let is_latch = flat.loops[&course.header].latches.contains(&block);
                let effort = match (is_latch, block == course.header) {
                    (true, _) if lap == course.laps => Effort::Guess,
                    (false, true) if lap == 1 => Effort::Guess,
                    (false, false) => Effort::Need,
                    _ => self.full_effort(),
                };
                (condition, (stays, effort))
            };
            let tests = flat.exit_tests(course.header).filter(|_| course.laps > 1);
            self.trail.doubted = tests.map(doubt).collect();
            self.iterate_alone(Course { laps: 1, role: Role::Equal, ..course })
        });
        self.trail.doubted = outer;
        last
    }

    /// Takes the states from the header to the start of the course.
    fn reach_start(&mut self, course: Course) -> Result<Option<State>, Stuck> {
        if course.start != course.header {
            self.step(course.side, course.header)?;
        }
        Ok(self.waiting(course.side, course.start))
    }

    /// Takes the states from in front of the loop to its first iteration.
    pub(super) fn enter(&mut self, course: Course) -> Result<Option<State>, Stuck> {
        if course.has_head_start { self.iterate_alone(course) } else { self.reach_start(course) }
    }
}
