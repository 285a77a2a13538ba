//! Python's pickles, protocols 2 to 5, read as data: no function that one names is looked up or run.
//!
//! Values refer to each other by number, and none is ever copied. So however a pickle nests or repeats
//! its values, it takes no stack, and no more memory than its steps do. The libraries promise neither.

use crate::words::number;

/// Four times those of the real tracks.
const MAX_STEPS: usize = 10_000_000;

const DAMAGED: &str = "it is damaged or cut short";

/// A value's number.
pub type Id = u32;

#[derive(Debug)]
pub enum Value<'a> {
    Bool(bool),
    Int(i64),
    Bytes(&'a [u8]),
    /// In UTF-8.
    Text(&'a [u8]),
    /// Of a tuple or a list; or a dict's keys and values in turn. A call is given as its arguments.
    Items(Vec<Id>),
    /// An object, with the state that it was given.
    Built(Id),
    Other,
}

pub struct Pickle<'a> {
    values: Vec<Value<'a>>,
    pub root: Id,
}

impl<'a> Pickle<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, String> {
        if bytes.first() != Some(&0x80) {
            return Err("it is no pickle of protocol 2 or later".into());
        }
        let mut machine = Machine { rest: bytes, ..Machine::default() };
        for _ in 0..MAX_STEPS {
            match machine.take(1).ok_or(DAMAGED)?[0] {
                b'.' => return Ok(Self { root: machine.stack.pop().ok_or(DAMAGED)?, values: machine.values }),
                code => machine.step(code).ok_or(DAMAGED)?,
            }
        }
        Err(format!("it has more than the limit of {} steps", number(MAX_STEPS)))
    }

    /// An object is given as its state.
    pub fn get(&self, id: Id) -> &Value<'a> {
        match self.values[id as usize] {
            Value::Built(state) => &self.values[state as usize],
            ref value => value,
        }
    }

    pub fn items(&self, id: Id) -> Option<&[Id]> {
        if let Value::Items(items) = self.get(id) { Some(items) } else { None }
    }

    pub fn int(&self, id: Id) -> Option<i64> {
        if let &Value::Int(value) = self.get(id) { Some(value) } else { None }
    }
}

/// The codes are those of Python's `pickletools`.
#[derive(Default)]
struct Machine<'a> {
    rest: &'a [u8],
    values: Vec<Value<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: Vec<Id>,
}

impl<'a> Machine<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    fn unsigned(&mut self, bytes: usize) -> Option<usize> {
        self.take(bytes)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)).try_into().ok()
    }

    /// Bytes that follow their count, which itself has so many.
    fn counted(&mut self, bytes: usize) -> Option<&'a [u8]> {
        self.unsigned(bytes).and_then(|count| self.take(count))
    }

    fn line(&mut self) -> Option<&'a [u8]> {
        self.take(self.rest.iter().position(|&byte| byte == b'\n')? + 1)
    }

    fn pop(&mut self, count: usize) -> Option<Vec<Id>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn pop_marked(&mut self) -> Option<Vec<Id>> {
        let mark = self.marks.pop()?;
        self.pop(self.stack.len().checked_sub(mark)?)
    }

    fn top(&mut self) -> Option<&mut Value<'a>> {
        self.values.get_mut(*self.stack.last()? as usize)
    }

    fn remember(&mut self, place: usize) -> Option<()> {
        (place < MAX_STEPS).then(|| self.memo.resize(self.memo.len().max(place + 1), 0))?;
        self.stack.last().map(|&top| self.memo[place] = top)
    }

    fn step(&mut self, code: u8) -> Option<()> {
        let value = match code {
            b'K' => Value::Int(self.unsigned(1)? as i64),
            b'M' => Value::Int(self.unsigned(2)? as i64),
            b'J' => Value::Int((self.unsigned(4)? as i32).into()),
            0x88 | 0x89 => Value::Bool(code == 0x88),
            b'C' | b'U' => Value::Bytes(self.counted(1)?),
            b'B' | b'T' => Value::Bytes(self.counted(4)?),
            0x8e | 0x96 => Value::Bytes(self.counted(8)?),
            0x8c => Value::Text(self.counted(1)?),
            b'X' => Value::Text(self.counted(4)?),
            b')' | b']' | b'}' => Value::Items(Vec::new()),
            0x85..=0x87 => Value::Items(self.pop(usize::from(code - 0x84))?),
            b't' => Value::Items(self.pop_marked()?),
            b'R' | 0x81 => Value::Built(self.pop(2)?[1]),
            b'N' => Value::Other,
            b'G' => self.take(8).map(|_| Value::Other)?,
            0x8a => self.counted(1).map(|_| Value::Other)?,
            b'c' => self.line().and_then(|_| self.line()).map(|_| Value::Other)?,
            0x93 => self.pop(2).map(|_| Value::Other)?,
            _ => return self.step_without_value(code),
        };
        self.stack.push(self.values.len() as Id);
        self.values.push(value);
        Some(())
    }

    fn step_without_value(&mut self, code: u8) -> Option<()> {
        match code {
            0x80 => _ = self.take(1)?,
            0x95 => _ = self.take(8)?,
            b'(' => self.marks.push(self.stack.len()),
            b'b' => {
                let state = self.stack.pop()?;
                *self.top()? = Value::Built(state);
            }
            b'a' | b's' | b'e' | b'u' => {
                let more = match code {
                    b'a' => self.pop(1)?,
                    b's' => self.pop(2)?,
                    _ => self.pop_marked()?,
                };
                let Value::Items(items) = self.top()? else { return None };
                items.extend(more);
            }
            0x94 => self.remember(self.memo.len())?,
            b'q' | b'r' => self.unsigned(if code == b'q' { 1 } else { 4 }).and_then(|place| self.remember(place))?,
            b'h' | b'j' => {
                let place = self.unsigned(if code == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(place)?);
            }
            _ => return None,
        }
        Some(())
    }
}
