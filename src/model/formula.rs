//! Arithmetic formulas such as `(j*pi)^2`, evaluated over whole sequences at once.

use crate::{Error, Result, limits};
use winnow::ascii::{alphanumeric1, float, multispace0};
use winnow::combinator::{
    Infix, Prefix, cut_err, delimited, dispatch, expression, fail, not, peek, preceded,
};
use winnow::error::{ContextError, StrContext::Label};
use winnow::token::{any, one_of};
use winnow::{ModalResult, Parser};

/// A formula in one or two variables, with `+ - * / ^`, `pi`, `exp`, `ln`, `sqrt`, `sin`, `cos` and `abs`.
///
/// Precedence is that of mathematics: `-j^2` is negative, `2^3^2` is 512 and `1/2` is a half.
///
/// ```
/// let formula = oplearn::model::Formula::parse("-j^2 + 1/2", &["j"])?;
/// assert_eq!(formula.evaluate(&[1.0, 2.0], 0.0), [-0.5, -3.5]);
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Formula(Node);

#[derive(Debug, Clone)]
enum Node {
    Number(f64),
    /// The variable that runs over a sequence.
    Running,
    /// The variable that is held fixed.
    Fixed,
    Call(fn(f64) -> f64, Box<Node>),
    Binary(char, Box<Node>, Box<Node>),
}

enum Value {
    One(f64),
    Many(Vec<f64>),
}

impl Formula {
    /// Parses `text`. The first of the `variables` runs, and the second, if any, is fixed.
    pub fn parse(text: &str, variables: &[&str]) -> Result<Self> {
        let depths = text.chars().scan(0i64, |depth, c| {
            *depth += i64::from(c == '(') - i64::from(c == ')');
            Some(*depth)
        });
        if text.len() > limits::FORMULA_LENGTH || depths.max().unwrap_or(0) > limits::FORMULA_DEPTH as i64 {
            let (length, depth) = (limits::FORMULA_LENGTH, limits::FORMULA_DEPTH);
            return Err(Error::TooLarge(format!(
                "a formula may have {length} characters and {depth} levels of parentheses; put the values in a file"
            )));
        }
        let parsed = (|input: &mut &str| sum(input, variables)).parse(text);
        parsed.map(Self).map_err(|error| Error::Data(explain(text, error.offset(), error.inner(), variables)))
    }

    /// Whether a formula gives this name a meaning itself.
    pub(crate) fn is_reserved(name: &str) -> bool {
        name == "pi" || function(name).is_some()
    }

    /// `text` with each name that has a `value` replaced by it.
    pub(crate) fn substitute(text: &str, mut value: impl FnMut(&str) -> Option<f64>) -> String {
        // A word that starts with a digit is a number, so the e of 1e-3 is no name.
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        let replace = |piece: &str| {
            let (word, rest) = piece.split_at(piece.trim_end_matches(|c| !is_word(c)).len());
            let Some(value) = value(word) else { return piece.into() };
            let digits = format!("{value:?}");
            let digits = digits.trim_end_matches(".0");
            if value.is_sign_negative() { format!("({digits}){rest}") } else { format!("{digits}{rest}") }
        };
        text.split_inclusive(|c| !is_word(c)).map(replace).collect()
    }

    /// The value at each point of `running`, with the second variable at `fixed`.
    pub fn evaluate(&self, running: &[f64], fixed: f64) -> Vec<f64> {
        match self.0.evaluate(running, fixed) {
            Value::One(value) => vec![value; running.len()],
            Value::Many(values) => values,
        }
    }
}

fn function(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "exp" => f64::exp,
        "ln" => f64::ln,
        "sqrt" => f64::sqrt,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "abs" => f64::abs,
        _ => return None,
    })
}

fn explain(text: &str, offset: usize, error: &ContextError, variables: &[&str]) -> String {
    let expected = match error.context().next() {
        Some(Label(expected)) => expected,
        _ => "one of + - * / ^ with a value after it",
    };
    let place = match text[offset..].trim() {
        "" => "at its end".into(),
        rest => format!(
            "at `{}` (character {})",
            rest.chars().take(12).collect::<String>(),
            text[..offset].chars().count() + 1
        ),
    };
    format!(
        "cannot read the formula `{text}` {place}: expected {expected}. A formula may use {}numbers, pi, \
         + - * / ^, exp, ln, sqrt, sin, cos and abs",
        variables.iter().map(|name| format!("{name}, ")).collect::<String>()
    )
}

fn sum(input: &mut &str, variables: &[&str]) -> ModalResult<Node> {
    fn join<const SIGN: char>(_: &mut &str, a: Node, b: Node) -> ModalResult<Node> {
        Ok(Node::Binary(SIGN, a.into(), b.into()))
    }
    let unsigned = preceded(not(one_of(['+', '-'])), cut_err(|input: &mut &str| operand(input, variables)));
    expression(delimited(multispace0, unsigned, multispace0))
        .prefix(preceded(
            multispace0,
            dispatch! {any;
                '-' => Prefix(5, |_, a| Ok(Node::Binary('*', Node::Number(-1.0).into(), Box::new(a)))),
                '+' => Prefix(5, |_, a| Ok(a)),
                _ => fail,
            },
        ))
        .infix(dispatch! {any;
            '+' => Infix::Left(1, join::<'+'>),
            '-' => Infix::Left(1, join::<'-'>),
            '*' => Infix::Left(3, join::<'*'>),
            '/' => Infix::Left(3, join::<'/'>),
            '^' => Infix::Right(7, join::<'^'>),
            _ => fail,
        })
        .parse_next(input)
}

fn operand(input: &mut &str, variables: &[&str]) -> ModalResult<Node> {
    let group = |input: &mut &str| {
        let inside = |input: &mut &str| sum(input, variables);
        let (open, close) = ('('.context(Label("`(`")), ')'.context(Label("`)` or an operator")));
        delimited((multispace0, open), inside, close).parse_next(input)
    };
    let start = *input;
    match peek(any).context(Label("a value")).parse_next(input)? {
        '(' => return group(input),
        '0'..='9' | '.' => return float.map(Node::Number).context(Label("a number")).parse_next(input),
        _ => {}
    }
    let function = match alphanumeric1.context(Label("a value")).parse_next(input)? {
        "pi" => return Ok(Node::Number(std::f64::consts::PI)),
        name if variables.first() == Some(&name) => return Ok(Node::Running),
        name if variables.get(1) == Some(&name) => return Ok(Node::Fixed),
        name if let Some(function) = function(name) => function,
        _ => {
            *input = start;
            return fail.context(Label("a known name")).parse_next(input);
        }
    };
    Ok(Node::Call(function, group(input)?.into()))
}

impl Node {
    fn evaluate(&self, running: &[f64], fixed: f64) -> Value {
        match self {
            Self::Number(value) => Value::One(*value),
            Self::Running => Value::Many(running.to_vec()),
            Self::Fixed => Value::One(fixed),
            Self::Call(function, argument) => argument.evaluate(running, fixed).map(function),
            Self::Binary(sign, a, b) => {
                match (sign, a.evaluate(running, fixed), b.evaluate(running, fixed)) {
                    ('+', a, b) => a.zip(b, |a, b| a + b),
                    ('-', a, b) => a.zip(b, |a, b| a - b),
                    ('*', a, b) => a.zip(b, |a, b| a * b),
                    ('/', a, b) => a.zip(b, |a, b| a / b),
                    (_, a, Value::One(2.0)) => a.map(|a| a * a),
                    (_, a, Value::One(b)) if b.fract() == 0.0 && b.abs() <= 16.0 => {
                        a.map(|a| a.powi(b as i32))
                    }
                    (_, a, b) => a.zip(b, f64::powf),
                }
            }
        }
    }
}

impl Value {
    fn map(self, f: impl Fn(f64) -> f64) -> Self {
        match self {
            Self::One(value) => Self::One(f(value)),
            Self::Many(values) => Self::Many(values.into_iter().map(f).collect()),
        }
    }

    fn zip(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        match (self, other) {
            (a, Self::One(b)) => a.map(|a| f(a, b)),
            (Self::One(a), b) => b.map(|b| f(a, b)),
            (Self::Many(a), Self::Many(b)) => {
                Self::Many(a.into_iter().zip(b).map(|(a, b)| f(a, b)).collect())
            }
        }
    }
}
