//! A fit in the library, from files to a model: `cargo run --release --example fit X Y MODEL.npz`.

use oplearn::{Error, files, fit};

fn main() -> oplearn::Result<()> {
    let [_, x, y, model] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err(Error::Data("name the inputs, the outputs, and a file for the model".into()));
    };
    let fitted = fit(&files::read(x)?.values, &files::read(y)?.values)?;
    print!("{}", fitted.table());
    fitted.model.save(model)
}
