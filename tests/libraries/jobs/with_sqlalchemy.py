# SPDX-License-Identifier: MIT
from sqlalchemy import create_engine, func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from libraries.job import Job


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    price: Mapped[int]


class Orders(Job):
    def start(self):
        self.engine = create_engine(self.url)

    def work(self):
        Base.metadata.create_all(self.engine)
        with Session(self.engine) as session:
            session.add_all(Order(price=n) for n in range(500))
            session.commit()
            return session.scalar(select(func.sum(Order.price)))

    def check(self, result):
        assert result == sum(range(500))


class Sqlite(Orders):
    """use the ORM on SQLite"""

    url = "sqlite:///data/shop.db"


class Postgresql(Orders):
    """use the ORM on PostgreSQL"""

    servers = ("postgresql",)
    url = "postgresql+psycopg://root:sesame@localhost/postgres"
