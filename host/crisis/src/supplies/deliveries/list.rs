//! Reads a table of deliveries: an earlier `plan.csv`, or a warehouse's own list.

use super::record::{Delivery, Status, day_of};
use crate::hazard_names;
use crate::supplies::goods::{ITEM, UNIT};
use crate::supplies::units;
use crate::table::{
    Field, File, Header, InputError, LAT, LON, Quoted, Row, Table, TimeColumns, folded, yes_or_no,
};

const ID: Field = Field("incident incident_id id");
const PLACE: Field = Field(
    "place destination delivered_to deliver_to ship_to sent_to to town village municipality city barangay community \
     locality location site place_name destino lugar municipio localidad comunidad lieu commune localite ville \
     #loc+name #loc recipient consignee district #adm2+name province #adm1+name",
);
const DIVISIONS: [Field; 3] = [
    Field("district county #adm2+name"),
    Field("province department departamento provincia #adm1+name"),
    Field("country pais pays #country"),
];
const HAZARD: Field = Field("hazard incident_type disaster_type disaster type");
/// What arrived comes before what was sent, and that before what was asked for.
const QUANTITY: Field = Field(
    "quantity_received qty_received received_quantity received_qty quantity_delivered qty_delivered \
     delivered_quantity delivered_qty received delivered distributed quantity_sent qty_sent quantity_shipped \
     qty_shipped quantity_dispatched qty_dispatched quantity_issued qty_issued sent shipped dispatched issued \
     quantity qty amount count cantidad quantite menge #quantity units number total quantity* qty* cantidad* quantite*",
);
/// When it arrived, which comes before any other column of dates.
const ARRIVAL: Field =
    Field("delivery_date date_delivered delivered_on delivered_at date_received received_on arrival_date");
const DEPOT: Field = Field(
    "depot depot_name from_depot warehouse warehouse_name from_warehouse from origin source hub store entrepot \
     almacen bodega origen",
);
const REFERENCE: Field = Field("waybill waybill* reference ref delivery_note shipment_id consignment guia");
const STATUS: Field = Field("status delivery_status shipment_status estado estatus statut etat #status");
/// Columns to tick, in which an empty cell means no.
const TICK: Field = Field("delivered received arrived sent shipped dispatched entregado livre");
const PLAN: Field = Field("plan");
/// The columns by which a `plan.csv` of version 1 is known.
const PLAN_COLUMNS: [Field; 4] = [Field("incident"), Field("severity"), Field("km"), Field("flags")];

const STATUSES: [(Status, &str); 3] = [
    (Status::Lost, "lost|stolen|looted|destroyed|damaged|spoiled|perdido|perdida|perdu|perdue"),
    (
        Status::NotSent,
        "planned|pending|requested|ordered|scheduled|approved|reserved|draft|on hold|held|cancelled|canceled|void|\
         returned|rejected|refused|failed|undelivered|not delivered|not sent|not shipped|not dispatched|not received|\
         not yet|to send|pendiente|programado|planificado|cancelado|cancelada|anulado|devuelto|no entregado|\
         en attente|prevu|prevue|annule|annulee|retourne|non livre",
    ),
    (
        Status::Delivered,
        "delivered|received|arrived|distributed|done|complete|completed|confirmed|ok|shipped|dispatched|despatched|\
         sent|issued|released|in transit|en route|on the way|entregado|entregada|entregados|entregadas|recibido|\
         recibida|enviado|enviada|despachado|en transito|en camino|livre|livree|livres|livrees|recu|recue|expedie|\
         expediee|en transit|naihatid",
    ),
];

/// The rows of one table.
pub(super) struct List {
    pub(super) rows: Vec<Delivery>,
    /// Whether it has the columns of a `plan.csv`.
    pub(super) is_plan: bool,
    /// Whether it has a column for what became of each shipment, which no plan is written with.
    pub(super) has_status: bool,
}

fn rank(header: &Header) -> u8 {
    u8::from(header.has(ITEM))
        + u8::from(header.has(QUANTITY))
        + u8::from(header.has(PLACE) || header.has(ID))
}

pub(super) fn read(file: &File, name: &str, notes: &mut Vec<String>) -> Result<List, InputError> {
    let table = Table::of_file(file, &rank)?;
    notes.extend(table.unread.clone());
    let (id, place, item) = (table.column(ID)?, table.column(PLACE)?, table.required(ITEM)?);
    let key = place.or(id).map_or_else(|| table.required(PLACE), Ok)?;
    let quantity = quantity_column(&table)?;
    let other =
        |field| Ok::<_, InputError>(table.column(field)?.filter(|it| ![quantity, item, key].contains(it)));
    let (unit, depot, reference, status) = (other(UNIT)?, other(DEPOT)?, other(REFERENCE)?, other(STATUS)?);
    let (hazard, point) = (other(HAZARD)?, table.point_columns(LAT, LON)?);
    let divisions: Vec<_> = DIVISIONS.into_iter().map(other).collect::<Result<_, _>>()?;
    // A column called `delivered` holds ticks, or else dates.
    let holds_dates = |column: &usize| {
        table
            .rows()
            .any(|row| row.value(*column).is_some_and(|text| text.matches(char::is_numeric).count() > 3))
    };
    let marked =
        other(TICK)?.filter(|column| holds_dates(column) || table.rows().all(|row| is_tick(row, *column)));
    let marked =
        marked.filter(|column| !table.rows().any(|row| row.is_number(*column) && !is_tick(row, *column)));
    let (date, tick) = (marked.filter(holds_dates).or(other(ARRIVAL)?), marked.filter(|it| !holds_dates(it)));
    let dates = match date {
        Some(column) => TimeColumns::Whole { columns: vec![column], clock: None },
        None => TimeColumns::of(&table)?,
    };
    let is_plan = PLAN_COLUMNS.iter().all(|field| table.header.has(*field));
    let plan = other(PLAN)?.filter(|_| table.header.has(Field("incident")));
    let heading_unit = units::in_heading(table.header.name(quantity));

    let (mut rows, mut unstated) = (Vec::new(), 0);
    for row in table.rows().filter(|row| !row.is_total(&[Some(key), Some(item)])) {
        let text = |column: Option<usize>| {
            column.filter(|it| row.value(*it).is_some()).map(|it| row.name(it)).transpose()
        };
        if text(id)?.or(text(place)?).is_none() {
            return Err(row.error(key, "it is empty; name the place or the incident"));
        }
        let around = divisions.iter().filter_map(|column| row.value(*column));
        let stated = read_status(row, status)?;
        unstated += usize::from(status.is_some() && stated.is_none());
        let status = match tick {
            Some(tick) if row.text(tick).is_none() => stated.unwrap_or(Status::NotSent),
            _ => stated.max(read_status(row, tick)?).unwrap_or_default(),
        };
        let amount = row.quantity(quantity)?.or((status != Status::Delivered).then_some(0.0));
        rows.push(Delivery {
            file: name.into(),
            row: row.number(),
            plan: text(plan)?,
            incident: text(id)?,
            place: text(place)?
                .map(|place| around.fold(place, |address, outer| format!("{address}, {outer}"))),
            point: row.point(point)?,
            hazard: row.value(hazard).and_then(hazard_names::labelled),
            item: row.name(item)?,
            unit: text(unit)?.or_else(|| heading_unit.clone()),
            quantity: amount.ok_or_else(|| row.error(quantity, "it has no number; write 0 for none"))?,
            date: dates.read(row)?.map(day_of),
            depot: text(depot)?,
            reference: text(reference)?,
            status,
            ..Delivery::default()
        });
    }
    if unstated > 0 && unstated < rows.len() {
        notes.push(format!("Rows of {name} with no status count as delivered: {unstated}."));
    }
    Ok(List { rows, is_plan, has_status: status.or(marked).is_some() })
}

fn is_tick(row: Row<'_>, column: usize) -> bool {
    row.text(column).is_none_or(|text| yes_or_no(text).is_some() || !text.contains(char::is_numeric))
}

/// The likeliest column of quantities, passing over one of ticks or dates that has such a name.
fn quantity_column(table: &Table) -> Result<usize, InputError> {
    let holds_numbers =
        |column: &usize| table.rows().any(|row| row.is_number(*column) && !is_tick(row, *column));
    let is_ambiguous = |column: &usize| Header::of([table.header.name(*column)]).has(TICK);
    let mut columns = table.header.find_all(QUANTITY).into_iter();
    match columns.find(|column| !is_ambiguous(column) || holds_numbers(column)) {
        Some(column) => Ok(column),
        None => table.column(QUANTITY)?.ok_or_else(|| table.missing_error("a column called `quantity`")),
    }
}

fn read_status(row: Row<'_>, column: Option<usize>) -> Result<Option<Status>, InputError> {
    let Some((column, text)) = column.zip(row.text(column)).filter(|(_, text)| *text != "-") else {
        return Ok(None);
    };
    let words = folded(text);
    let named = STATUSES.iter().find(|(_, names)| names.split('|').any(|name| name == words)).map(|it| it.0);
    let answered = yes_or_no(text).map(|yes| if yes { Status::Delivered } else { Status::NotSent });
    named.or(answered).map(Some).ok_or_else(|| {
        let advice = "write delivered, in transit, pending, cancelled or lost";
        row.error(column, format!("{} is not a known status; {advice}", Quoted(text)))
    })
}
