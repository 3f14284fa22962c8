//! Colouring. Groups choose in order of what they save for the room they take.

use super::graph::Graph;
use super::groups::Groups;
use super::parking::{Parking, Regions};
use super::usage::{Affinity, Usage, recomputation};
use super::{Assignment, Home, Parked, Request, TEMPORARIES};
use crate::ir::Function;
use crate::riscv::Reg;
use crate::riscv::code::Code;
use crate::riscv::located::Location;
use rustc_hash::FxHashSet;

/// In order of preference. A function that keeps to the first few leaves its callers the rest.
const COLOURS: [Reg; 26] = [
    Reg::A0,
    Reg::A1,
    Reg::A2,
    Reg::A3,
    Reg::A4,
    Reg::A5,
    Reg::A6,
    Reg::A7,
    Reg::T0,
    Reg::T1,
    Reg::T2,
    Reg::T3,
    Reg::T4,
    Reg::RA,
    Reg::S0,
    Reg::S1,
    Reg::S2,
    Reg::S3,
    Reg::S4,
    Reg::S5,
    Reg::S6,
    Reg::S7,
    Reg::S8,
    Reg::S9,
    Reg::S10,
    Reg::S11,
];
/// The share of its price that a saved register must earn. Other groups may come to use it too.
const LEAST_RETURN: f32 = 0.7;
/// The same for a constant, whose cost is overstated to keep loops short.
const LEAST_RETURN_OF_CONSTANT: f32 = 8.0;

pub fn colour(
    code: &Code,
    request: &Request,
    usage: &Usage,
    graph: &Graph,
    pruned: &[bool],
    was_spilled: &[bool],
) -> Assignment {
    let mut groups = Groups::new(code, graph);
    let is_virtual_pair = |affinity: &&Affinity| {
        affinity.between.iter().all(|reg| {
            reg.is_virtual()
                && !pruned[reg.index()]
                && usage.registers[reg.index()].is_used
                && usage.registers[reg.index()].constant.is_none()
        })
    };
    let pairs: Vec<&Affinity> = usage.affinities.iter().filter(is_virtual_pair).collect();
    for affinity in pairs.iter().filter(|affinity| !affinity.is_split) {
        let [a, b] = affinity
            .between
            .map(|reg| request.nest.loops.innermost(usage.registers[reg.index()].home));
        // What was spilled as a whole may fit loop by loop.
        if a == b || !affinity.between.iter().any(|reg| was_spilled.get(reg.index()) == Some(&true))
        {
            groups.try_join(affinity.between);
        }
    }
    let regions = (!was_spilled.is_empty()).then(|| Regions::new(code, request.nest)).flatten();
    let (colours, parkings) = Colouring::new(code, request, usage, &groups, regions).run(pruned);
    for affinity in
        pairs.iter().filter(|affinity| affinity.between.iter().all(|reg| colours[reg.index()] == 0))
    {
        groups.try_join(affinity.between);
    }
    let mut assignment = give_homes(code, usage, &groups, &colours);
    for parking in parkings {
        let place = usage.registers[parking.value.index()].constant.map_or_else(
            || {
                assignment.spills += 1;
                Home::At(Location::Spill(assignment.spills - 1))
            },
            Home::Constant,
        );
        let mut returns_on = request.nest.loops[parking.around].exits.clone();
        returns_on.retain(|exit| {
            let target = code.blocks[exit.from].end.successors()[usize::from(exit.nth)].block;
            graph.live_in[target].contains(&parking.value)
        });
        assignment.parked.push(Parked { parking, place, returns_on });
    }
    assignment
}

struct Colouring<'a> {
    code: &'a Code,
    request: &'a Request<'a>,
    usage: &'a Usage,
    groups: &'a Groups<'a>,
    /// For each register, the mask of its colour, or 0. A physical register has its own.
    colours: Vec<u32>,
    /// For each register, the colours that it would like, which neighbours avoid if they can.
    wishes: Vec<u32>,
    /// For a leader, what spilling the group would cost.
    costs: Vec<f32>,
    /// A leader, a register outside its group, and how often one is moved to the other. Sorted.
    partners: Vec<(Reg, Reg, f32)>,
    /// The colours so far. Those that must be saved have been paid for.
    in_use: u32,
    /// `None` if nothing may be parked.
    regions: Option<Regions<'a>>,
    parkings: FxHashSet<Parking>,
}

impl<'a> Colouring<'a> {
    fn new(
        code: &'a Code,
        request: &'a Request,
        usage: &'a Usage,
        groups: &'a Groups,
        regions: Option<Regions<'a>>,
    ) -> Colouring<'a> {
        let (mut colours, mut wishes, mut costs) = (code.table(0), code.table(0), code.table(0.0));
        (0..Reg::PHYSICAL).for_each(|number| colours[number as usize] = Reg(number).mask());
        for (register, leader) in usage.registers.iter().zip(&groups.leader) {
            costs[leader.index()] += register.cost;
        }
        let mut partners = Vec::new();
        for &Affinity { between, frequency, is_split } in &usage.affinities {
            let [a, b] = between.map(|reg| groups.leader[reg.index()]);
            if !b.is_virtual() {
                wishes[between[0].index()] |= b.mask();
                partners.push((a, b, frequency));
            } else if a != b {
                partners.extend([(a, b, frequency), (b, a, frequency)]);
                [a, b]
                    .into_iter()
                    .filter(|_| !is_split)
                    .for_each(|leader| costs[leader.index()] += frequency);
            }
        }
        partners.sort_by_key(|&(leader, ..)| leader);
        let (in_use, parkings) = Default::default();
        Colouring {
            code,
            request,
            usage,
            groups,
            colours,
            wishes,
            costs,
            partners,
            in_use,
            regions,
            parkings,
        }
    }

    fn run(mut self, pruned: &[bool]) -> (Vec<u32>, Vec<Parking>) {
        let is_candidate = |&reg: &Reg| {
            self.groups.leader[reg.index()] == reg
                && !pruned[reg.index()]
                && self.usage.registers[reg.index()].is_used
        };
        let priority =
            |reg: Reg| self.costs[reg.index()] / (self.groups.degree[reg.index()] as f32).sqrt();
        let leaders = (Reg::PHYSICAL..pruned.len() as u32).map(Reg).filter(is_candidate);
        // Costs are not negative, so their bits sort as they do.
        let mut order: Vec<u64> = leaders
            .map(|reg| u64::from(!priority(reg).to_bits()) << 32 | u64::from(reg.0))
            .collect();
        order.sort_unstable();
        for leader in order.into_iter().map(|key| Reg(key as u32)) {
            let colour = self.choose(leader).or_else(|| self.borrow(leader)).unwrap_or(0);
            self.in_use |= colour;
            self.groups.members(leader).for_each(|member| self.colours[member.index()] = colour);
        }
        let mut parkings = Vec::from_iter(self.parkings);
        parkings.sort();
        (self.colours, parkings)
    }

    /// The colours that a register cannot have, whatever its neighbours do.
    fn forbidden(&self, reg: Reg) -> u32 {
        let is_frameless = self.request.frameless.get(reg.index()) == Some(&true);
        let taken = self.groups.graph.clobbered[reg.index()] | self.code.anchors.mask();
        taken | if is_frameless { self.request.saved } else { 0 }
    }

    /// A colour that neighbours have, if parking frees it for less than spilling would cost.
    fn borrow(&mut self, leader: Reg) -> Option<u32> {
        let regions = self.regions.as_ref()?;
        let mut blocked = !self.in_use;
        let mut needed: Vec<(u32, Parking)> = Vec::new();
        for member in self.groups.members(leader) {
            blocked |= self.forbidden(member);
            for &other in self.groups.graph.neighbours(member) {
                let colour = self.colours[other.index()];
                if colour & !blocked != 0 {
                    match regions.separate(member, other) {
                        Some(parking) => needed.push((colour, parking)),
                        None => blocked |= colour,
                    }
                }
            }
        }
        needed.retain(|&(colour, _)| colour & blocked == 0);
        needed.sort();
        needed.dedup();
        let price = |offer: &[(u32, Parking)]| -> f32 {
            let new = offer.iter().filter(|(_, parking)| !self.parkings.contains(parking));
            new.map(|&(_, parking)| self.cost_of(parking)).sum()
        };
        let offers = needed.chunk_by(|a, b| a.0 == b.0).map(|offer| (price(offer), offer));
        let (price, offer) = offers.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (price < self.costs[leader.index()]).then(|| {
            self.parkings.extend(offer.iter().map(|&(_, parking)| parking));
            offer[0].0
        })
    }

    fn cost_of(&self, Parking { around, value }: Parking) -> f32 {
        let entries = self.code.blocks[self.request.nest.entry(around).from].frequency;
        entries * self.usage.registers[value.index()].constant.map_or(2.0, recomputation)
    }

    fn choose(&self, leader: Reg) -> Option<u32> {
        let (mut taken, mut wished_for) = (0, 0);
        for member in self.groups.members(leader) {
            taken |= self.forbidden(member);
            for other in self.groups.graph.neighbours(member) {
                taken |= self.colours[other.index()];
                wished_for |= self.wishes[other.index()];
            }
        }
        let unpaid = self.request.saved & !self.in_use;
        let first = self.partners.partition_point(|&(own, ..)| own < leader);
        let partners = self.partners[first..].iter().take_while(|&&(own, ..)| own == leader);
        let mut shared = partners.map(|(_, partner, _)| self.colours[partner.index()]);
        let first_of = |excluded: u32| {
            COLOURS.iter().map(|reg| reg.mask()).find(|mask| mask & (taken | excluded) == 0)
        };
        let is_constant = self.usage.registers[leader.index()].constant.is_some();
        let share = if is_constant { LEAST_RETURN_OF_CONSTANT } else { LEAST_RETURN };
        let is_worth_saving = self.costs[leader.index()] >= share * self.request.save_cost;
        shared
            .find(|&mask| mask != 0 && mask & taken == 0)
            .or_else(|| first_of(self.request.saved | wished_for))
            .or_else(|| first_of(unpaid))
            .or_else(|| first_of(0).filter(|_| is_worth_saving))
    }
}

fn give_homes(code: &Code, usage: &Usage, groups: &Groups, colours: &[u32]) -> Assignment {
    let home = |(register, &colour): (&super::usage::Register, &u32)| match register.constant {
        _ if colour != 0 => Home::At(Location::Reg(Reg(colour.trailing_zeros()))),
        _ if register.is_fleeting => Home::At(Location::Reg(TEMPORARIES[0])),
        Some(constant) => Home::Constant(constant),
        None => Home::Nowhere,
    };
    let mut homes: Vec<Home> = usage.registers.iter().zip(colours).map(home).collect();
    let mut spilled: Vec<usize> = (0..homes.len())
        .filter(|&reg| homes[reg] == Home::Nowhere && usage.registers[reg].is_used)
        .collect();
    // The first spill slots are the ones within reach of `sp`.
    spilled.sort_by(|&a, &b| usage.registers[b].cost.total_cmp(&usage.registers[a].cost));
    let mut places = code.table(None);
    for (param, nth) in
        code.blocks[Function::ENTRY].params.iter().skip(Reg::ARGUMENTS.len()).zip(0..)
    {
        if colours[param.index()] == 0 {
            places[groups.leader[param.index()].index()] = Some(Location::Incoming(nth));
        }
    }
    let mut spills = 0;
    for reg in spilled {
        homes[reg] = Home::At(*places[groups.leader[reg].index()].get_or_insert_with(|| {
            spills += 1;
            Location::Spill(spills - 1)
        }));
    }
    Assignment { homes, spills, parked: Vec::new() }
}
